#include "engine/report/explanation.h"

#include "engine/graph/quantization.h"
#include "engine/report/explanation_parts.h"
#include "engine/report/trials.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

ExplainedMethod explainMethod(const TimelinePtr& timeline, const CheckOptions& options, const Progress& progress,
                              std::optional<std::size_t> position)
{
    const Source& source = *timeline->initial.source;
    // A backend's own operators are no business of the rules, and a profile or a data file has no program.
    const bool escapesRules = source.isFragment || source.isPartition();
    const std::string name = !source.methodName.empty() ? source.methodName : source.model;
    return {name, timeline,
            escapesRules ? CheckResult()
            : position   ? check(timeline->at(*position), options, progress)
                         : check(*timeline, options, progress)};
}

/// A script may build several programs, each with its own `forward`.
void tellNamesApart(std::vector<ExplainedMethod>& methods)
{
    std::map<std::string, std::size_t> counts;
    for (const ExplainedMethod& method : methods)
        ++counts[method.name];
    for (ExplainedMethod& method : methods) {
        if (counts[method.name] > 1 && method.name != method.track())
            method.name += " (" + method.track() + ")";
    }
}

/// A finding knows its share of its own method. It is ranked by its share of all of them.
void widenWholes(Explanation& explanation)
{
    double time = 0;
    double memory = 0;
    for (const ExplainedMethod& method : explanation.methods) {
        time += method.time() ? method.time()->total.mean : 0;
        memory += method.memory() ? static_cast<double>(method.memory()->plannedBytes) : 0;
    }
    for (Diagnosis& each : explanation.findings) {
        if (std::optional<Finding::Cost>& cost = each.finding.cost; cost && cost->unit == Metric::Unit::Milliseconds)
            cost->whole = time;
        else if (cost && cost->unit == Metric::Unit::Bytes && each.lens() == peakMemory)
            cost->whole = memory;
    }
}

} // namespace

const TimeCosts* ExplainedMethod::time() const
{
    return timeline->costs && timeline->costs->time ? &*timeline->costs->time : nullptr;
}

const MemoryPlan* ExplainedMethod::memory() const
{
    return timeline->costs && timeline->costs->memory ? &*timeline->costs->memory : nullptr;
}

const OutputQuality* ExplainedMethod::outputs() const
{
    const RecordedRun* run = timeline->initial.source->run.get();
    return run && run->outputs ? &*run->outputs : nullptr;
}

const CheckResult& Explanation::result() const
{
    static const CheckResult none;
    return methods.empty() ? none : methods.front().result;
}

const FileSize* Explanation::size() const
{
    for (const ExplainedMethod& method : methods) {
        if (method.timeline->costs && method.timeline->costs->size)
            return &*method.timeline->costs->size;
    }
    return nullptr;
}

std::string Explanation::methodOf(const Diagnosis& finding) const
{
    return methods.size() > 1 ? methods[finding.method].name : "";
}

Explanation explain(const TimelinePtr& timeline, const CheckOptions& options, const Progress& progress,
                    std::optional<std::size_t> position)
{
    Explanation explanation;
    explanation.methods.push_back(explainMethod(timeline, options, progress, position));
    for (const TimelinePtr& other : timeline->otherMethods)
        explanation.methods.push_back(explainMethod(other, options, progress, {}));
    tellNamesApart(explanation.methods);
    for (std::size_t place = 0; place < explanation.methods.size(); ++place) {
        const ExplainedMethod& method = explanation.methods[place];
        for (Diagnosis& each : diagnosesOf(*method.timeline, method.result.findings, method.result.program)) {
            each.method = place;
            explanation.findings.push_back(std::move(each));
        }
    }
    widenWholes(explanation);
    sortByUrgency(explanation.findings);
    explanation.checks = checksOf(explanation);
    explanation.lines = linesOf(explanation);
    explanation.headlines = headlinesOf(explanation);
    if (const RecordedRun* run = timeline->initial.source->run.get())
        explanation.trials = run->trials;
    for (Diagnosis& each : explanation.findings) {
        if (const Trial* trial = each.finding.cure ? trialOf(*each.finding.cure, explanation.trials) : nullptr)
            each.finding.cure->tried = outcomeOf(*trial, explanation.trials);
    }
    return explanation;
}

bool showsOutcome(const Timeline& timeline)
{
    if (timeline.isComparison)
        return timeline.modelPass || timeline.loweredPass;
    return timeline.costs || timeline.initial.source->holdsInstructions
           || std::ranges::any_of(timeline.initial.nodes,
                                  [](const NodePtr& node) { return node && node->isDelegate(); });
}

const Metric* findMetric(const Timeline& timeline, std::string_view name)
{
    const auto found = std::ranges::find(timeline.metrics, name, &Metric::name);
    return found == timeline.metrics.end() ? nullptr : &*found;
}

std::vector<std::string> floatOperators(const Timeline& timeline)
{
    // If a script only quantizes, its model is the export from before that.
    const Program model = timeline.loweredPass ? timeline.model() : timeline.last();
    const std::vector<bool> isFloat = leftInFloat(model);
    std::map<std::string_view, std::size_t> counts;
    for (const NodeId id : model.executionOrder()) {
        if (isFloat[indexOf(id)])
            ++counts[model.node(id).shortOperatorName()];
    }
    std::vector<std::pair<std::string_view, std::size_t>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) { return each.second; });
    std::vector<std::string> texts;
    texts.reserve(sorted.size());
    for (const auto& [name, count] : sorted)
        texts.push_back(fmt::format("{} ({})", name, count));
    return texts;
}

} // namespace passlens
