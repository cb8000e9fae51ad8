#include "engine/report/explanation.h"

#include "engine/graph/costs.h"
#include "engine/graph/history.h"
#include "engine/layout/quantization.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace passlens {
namespace {

/// A cause stands before its symptoms. "errors" and "warnings" are the places of the rules that are not named.
constexpr std::string_view urgency[] = {
    // The export, the lowering or the run fails.
    "while-loop", "training-mode", "pass-failed", "errors", "runtime-failed",
    // The values are wrong.
    "buffer-start", "frozen-size", "runtime-mismatch", "quantization-loss", "dtype-change", "accuracy", "warnings",
    // The program is slow or large.
    "not-delegated", "costs", "notes"};

std::size_t placeOf(std::string_view name)
{
    return std::ranges::find(urgency, name) - urgency;
}

std::size_t urgencyOf(const Finding& finding)
{
    if (isMinor(finding))
        return placeOf("notes");
    if (placeOf(finding.rule) < std::size(urgency))
        return placeOf(finding.rule);
    if (finding.severity == Severity::Error)
        return placeOf("errors");
    const bool isCost = finding.rule == "cpu-fallback" || isAboutBytes(finding);
    return placeOf(isCost ? "costs" : "warnings");
}

/// The rules' findings, with the fallbacks in the order of the ranking.
std::vector<Finding> ranked(const CheckResult& result)
{
    std::map<NodeId, std::size_t> ranks;
    for (const RankedRefusal& row : rankedRefusals(result.cpu)) {
        for (const NodeId node : row.refusal->nodes)
            ranks.try_emplace(node, ranks.size());
    }
    std::vector<Finding> findings = result.findings;
    std::ranges::stable_sort(findings, {}, [&](const Finding& each) {
        return each.rule != "cpu-fallback" ? 0 : ranks.contains(each.node) ? ranks[each.node] : ranks.size();
    });
    return findings;
}

/// Among the costs, the worst finding on memory and the worst on size come before the fallbacks, which are many.
void sortByUrgency(std::vector<Diagnosis>& findings)
{
    std::set<std::string> seen;
    std::vector<std::pair<std::pair<std::size_t, bool>, Diagnosis>> keyed;
    keyed.reserve(findings.size());
    for (Diagnosis& each : findings) {
        const bool comesLater = !seen.insert(each.finding.rule).second || each.finding.rule == "cpu-fallback";
        keyed.emplace_back(std::pair(urgencyOf(each.finding), comesLater), std::move(each));
    }
    std::ranges::stable_sort(keyed, {}, [](const auto& each) { return each.first; });
    std::ranges::transform(keyed, findings.begin(), [](auto& each) { return std::move(each.second); });
}

/// A backend's own operators are no business of the rules, and a profile or a data file has no program.
bool escapesRules(const Source& source)
{
    return source.isFragment || source.isPartition();
}

} // namespace

bool isMinor(const Finding& finding)
{
    return finding.severity == Severity::Note && finding.rule != "quantization-loss";
}

bool meansWrongValues(const Finding& finding)
{
    return finding.severity != Severity::Note && urgencyOf(finding) < placeOf("warnings");
}

Diagnosis diagnosisOf(const Timeline& timeline, const Finding& finding, const Program* checked)
{
    const NodePtr node =
        checked && checked->find(finding.node) ? checked->nodes[indexOf(finding.node)] : versionOf(timeline, finding);
    const std::optional<SourceLine> line = node->origin.sourceLine();
    const std::string own = line ? line->location() : "";
    const std::string source = finding.source.empty() ? own : std::string(lastPart(finding.source, '/'));
    return {finding, node, source, line && source == own ? line->code : "", {finding.node}};
}

Explanation explain(const Timeline& timeline, const CheckOptions& options, const Progress& progress)
{
    return explain(timeline,
                   escapesRules(*timeline.initial.source) ? CheckResult() : check(timeline, options, progress));
}

void mergeFindings(Explanation& explanation, std::vector<Diagnosis> others)
{
    if (others.empty())
        return;
    std::ranges::move(others, std::back_inserter(explanation.findings));
    sortByUrgency(explanation.findings);
}

bool showsOutcome(const Timeline& timeline)
{
    if (timeline.isComparison)
        return timeline.modelPass || timeline.loweredPass;
    return timeline.costs || timeline.initial.source->holdsInstructions
           || std::ranges::any_of(timeline.initial.nodes,
                                  [](const NodePtr& node) { return node && node->isDelegate(); });
}

Explanation explain(const Timeline& timeline, CheckResult result)
{
    Explanation explanation{std::move(result)};

    std::map<std::array<std::string, 4>, std::size_t> places;
    const auto add = [&](const Finding& finding, const Program* checked) {
        Diagnosis diagnosis = diagnosisOf(timeline, finding, checked);
        const auto [place, isNew] = places.try_emplace(
            {finding.rule, finding.message, finding.remedy, diagnosis.source}, explanation.findings.size());
        isNew ? explanation.findings.push_back(std::move(diagnosis))
              : explanation.findings[place->second].nodes.push_back(finding.node);
    };
    for (const Finding& finding : ranked(explanation.result))
        add(finding, &explanation.result.program);
    for (const Finding& finding : timeline.findings)
        add(finding, nullptr);
    sortByUrgency(explanation.findings);
    return explanation;
}

std::vector<Headline> headlines(const Timeline& timeline, const Explanation& explanation)
{
    std::vector<Headline> facts;
    const CheckResult& result = explanation.result;
    if (explanation.hasDelegation()) {
        const std::size_t partitions = result.delegation.partitions.size();
        facts.push_back(
            {std::to_string(partitions),
             fmt::format("{}partition{}", result.delegation.basis == Delegation::Basis::Predicted ? "predicted " : "",
                         partitions == 1 ? "" : "s")});
        facts.push_back(
            {std::to_string(result.cpuCalls()), result.cpuCalls() == 1 ? "call on the CPU" : "calls on the CPU"});
    }
    if (const Costs* costs = timeline.costs.get()) {
        if (costs->time)
            facts.push_back(
                {Metric{.unit = Metric::Unit::Milliseconds}.text(costs->time->total.mean), "for a run", measuredTime});
        if (costs->memory)
            facts.push_back({sizeText(costs->memory->plannedBytes), "of memory", "Memory"});
        if (costs->size)
            facts.push_back({sizeText(costs->size->bytes), "on disk", "Size"});
    }
    if (const Metric* loss = findMetric(timeline, quantizationLoss); loss && loss->atOutputs)
        facts.push_back({loss->text(*loss->atOutputs), "output SQNR", quantizationLoss});
    return facts;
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
