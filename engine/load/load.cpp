#include "engine/load/load.h"

#include "engine/diff/chain.h"
#include "engine/load/accounts.h"
#include "engine/load/built_source.h"

#include <algorithm>
#include <set>
#include <utility>

namespace passlens {
namespace {

/// Collects a metric with one value for each node.
class MetricDraft {
public:
    MetricDraft(std::string name, Metric::Unit unit, Metric::Combine combine = Metric::Combine::Sum)
        : m_metric{std::move(name), unit, combine}
    {
    }

    void add(std::optional<NodeId> node, double value)
    {
        if (node)
            m_values[*node] = m_metric.combined(m_values[*node], value);
    }

    void addTo(Timeline& timeline)
    {
        m_metric.values.assign(m_values.begin(), m_values.end());
        if (!m_values.empty())
            timeline.metrics.push_back(std::move(m_metric));
    }

private:
    Metric m_metric;
    std::map<NodeId, double> m_values;
};

void addMetrics(const Costs& costs, Timeline& timeline, NodeId output)
{
    // A kernel's time goes to its own node, since the model's node may be partly on the CPU and partly in a delegate.
    MetricDraft time("Time", Metric::Unit::Milliseconds);
    const auto isPlaced = [](const TimeCosts::Node& node) { return node.payer.best().has_value(); };
    if (costs.time && std::ranges::any_of(costs.time->nodes, isPlaced)) {
        for (const TimeCosts::Instruction& instruction : costs.time->instructions) {
            double left = instruction.time.mean;
            for (const TimeCosts::Event& event : instruction.inside) {
                if (event.payer && event.payer->owner) {
                    time.add(event.payer->owner, event.time.mean);
                    left -= event.time.mean;
                }
            }
            const Payer& payer = instruction.payer;
            time.add((instruction.isDelegate || !payer.node ? payer.best() : payer.node).value_or(output),
                     std::max(left, 0.0));
        }
    }
    time.addTo(timeline);
    MetricDraft memory("Memory", Metric::Unit::Bytes, Metric::Combine::Maximum);
    for (std::size_t i = 0; costs.memory && i < costs.memory->tensors.size(); ++i) {
        const MemoryPlan::Tensor& tensor = costs.memory->tensors[i];
        memory.add(tensor.payer.best(), tensor.bytes);
    }
    memory.addTo(timeline);
    MetricDraft size("Size", Metric::Unit::Bytes);
    for (std::size_t i = 0; costs.size && i < costs.size->parts.size(); ++i)
        size.add(costs.size->parts[i].payer.best(), costs.size->parts[i].bytes);
    size.addTo(timeline);
}

std::vector<Costs::Delegate> delegatesOf(const Companions& all, const Links& links)
{
    const Program last = all.timeline.last();
    std::vector<Costs::Delegate> found;
    for (const pte::Call& call : all.calls()) {
        const std::optional<NodeId> node = links.payerOf(call.node).node;
        const pte::Delegate* code = all.program ? all.built()->delegateOf(call.node) : nullptr;
        if (call.delegate)
            found.push_back({(node ? last.node(*node) : all.instructions().node(call.node)).name, node, call.name,
                             code && delegates::Opener::bytesToRead(code->backend, code->code)});
    }
    return found;
}

void addEstimates(Timeline& timeline)
{
    const bool hasTimes = std::ranges::count(timeline.metrics, "Time", &Metric::name) > 0;
    if (!hasTimes && (timeline.isComparison || !timeline.initial.source->holdsInstructions))
        std::ranges::move(estimatesOf(timeline.isComparison ? timeline.model() : timeline.initial),
                          std::back_inserter(timeline.metrics));
}

/// An ETRecord without its program cannot tell which of the nodes with one handle went to a kernel.
void noteHiddenKernels(Companions& all)
{
    std::set<std::uint32_t> delegated;
    for (const auto& [index, instruction] : all.handles.instructions) {
        if (instruction.isDelegate)
            delegated.insert(instruction.handles.begin(), instruction.handles.end());
    }
    const auto hidden = std::ranges::count_if(all.handles.instructions, [&](const auto& each) {
        return !each.second.isDelegate && !each.second.handles.empty()
               && delegated.contains(each.second.handles.front());
    });
    if (hidden > 0)
        all.timeline.findings.push_back(
            {.rule = "shared-handle",
             .severity = Severity::Note,
             .node = all.timeline.initial.graph().nodes.back(),
             .message =
                 fmt::format("The count of calls on the CPU is too low by {}. An ETRecord cannot tell those calls "
                             "from delegated calls that have the same debug handle.",
                             hidden),
             .remedy = "Give the .pte as well."});
}

/// A profile or a data file is never a thing to compare. A program is one, unless it agrees with the other files.
std::optional<Timeline> asOneModel(const std::vector<std::filesystem::path>& files, const OpenOptions& options)
{
    std::multiset<FileKind> kinds;
    for (const std::filesystem::path& file : files)
        kinds.insert(files.size() == 1 ? FileKind::Other : kindOfFile(file));
    const bool areAlike = std::set(kinds.begin(), kinds.end()).size() == 1;
    if (files.size() == 1 || (!areAlike && (kinds.contains(FileKind::Profile) || kinds.contains(FileKind::Data))))
        return loadModel(files, options);
    try {
        if (kinds.count(FileKind::Program) == 1 && !kinds.contains(FileKind::Other))
            return loadModel(files, options);
    } catch (const Mismatch&) {
        return std::nullopt;
    }
    return std::nullopt;
}

} // namespace

Timeline loadModel(const std::vector<std::filesystem::path>& files, const OpenOptions& options)
{
    Companions all = readCompanions(files, options);
    Timeline& timeline = all.timeline;
    if (all.edge && !all.program)
        noteHiddenKernels(all);
    if (!all.program && !options.delegate.empty())
        throw Error("{}: it holds no built program, so there is no delegate to open", files.front().string());
    if (!all.program && !all.profile && all.data.empty()) {
        addEstimates(timeline);
        return std::move(timeline);
    }
    const auto costs = std::make_shared<Costs>();
    const NodeId output = timeline.model().graph().nodes.back();
    std::optional<Links> links;
    if (all.program || all.profile) {
        costs->delegates = delegatesOf(all, links.emplace(all));
        costs->method = all.instructions().source->model;
    }
    if (all.profile)
        costs->time = timeOf(all, *links);
    if (!options.delegate.empty())
        return timelineInside(all, *links, *costs, options.delegate);
    if (all.program) {
        costs->memory = memoryOf(all, *links);
        if (std::optional<Finding> finding = findMemoryPeak(all, *links, *costs->memory))
            timeline.findings.push_back(std::move(*finding));
    }
    if (all.program || !all.data.empty()) {
        Storage storage = storageOf(all, links ? &*links : nullptr);
        std::ranges::move(findDuplicateWeights(storage, output), std::back_inserter(timeline.findings));
        std::ranges::move(findUnusedWeights(storage, output), std::back_inserter(timeline.findings));
        costs->size = std::move(storage.size);
    }
    if (all.program && all.program->source != timeline.initial.source)
        timeline.initial.source = timeline.everything.source = withBuiltProgram(all, *links, *costs);
    addMetrics(*costs, timeline, output);
    addEstimates(timeline);
    timeline.costs = costs;
    return std::move(timeline);
}

Timeline withPasses(const Timeline& timeline, const Pipeline& pipeline, const Progress& progress)
{
    Timeline result = pipeline.run(timeline.initial, progress);
    result.metrics = timeline.metrics;
    result.costs = timeline.costs;
    std::ranges::copy_if(timeline.findings, std::back_inserter(result.findings), isAboutBytes);
    return result;
}

Timeline loadTimeline(const std::vector<std::filesystem::path>& files, const Pipeline& pipeline,
                      const OpenOptions& options)
{
    if (std::optional<Timeline> model = asOneModel(files, options))
        return model->isComparison || pipeline.passes.empty() ? std::move(*model)
                                                              : withPasses(*model, pipeline, options.progress);
    Chain chain;
    for (const std::filesystem::path& file : files) {
        openStages(file, options, [&, isFirst = true](Stage stage) mutable {
            stage.isOtherFile = std::exchange(isFirst, false);
            chain.add(std::move(stage));
        });
    }
    return std::move(chain).finish();
}

} // namespace passlens
