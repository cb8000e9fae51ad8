#include "engine/diff/chain.h"

#include "engine/diff/behaviour.h"
#include "engine/diff/rewrites.h"

#include <algorithm>
#include <utility>

namespace passlens {

void Chain::add(Stage stage)
{
    const std::size_t position = m_timeline.steps.size();
    PassRun pass{stage.name, position, position};
    const bool isFirst = m_current.graphs.empty();
    if (isFirst) {
        m_timeline.initial = m_timeline.everything = m_current = std::move(*stage.program);
        for (std::size_t id = 0; id < m_current.nodes.size(); ++id)
            m_ids.push_back(static_cast<NodeId>(id));
    } else if (stage.program) {
        const Program previous = m_current;
        advance(*stage.program, pass);
        if (stage.isOtherFile)
            std::ranges::move(behaviourChanges(previous, *stage.program, m_matching),
                              std::back_inserter(stage.findings));
    }
    if (isFirst && !stage.facts.seconds && stage.findings.empty()) // a plain graph, and no pass's result
        return;
    attachFacts(stage, pass);
    m_timeline.passes.push_back(std::move(pass));
}

Program Chain::withSharedIds(const Program& program, const Matching& matching)
{
    Program shared{.source = m_current.source};
    std::size_t nodeCount = m_timeline.everything.nodes.size();
    m_ids.assign(program.nodes.size(), NodeId());
    for (std::size_t id = 0; id < m_ids.size(); ++id)
        m_ids[id] = matching.nodes[id] ? *matching.nodes[id] : static_cast<NodeId>(nodeCount++);
    for (const Graph& graph : m_timeline.everything.graphs)
        shared.graphs.push_back({graph.name});
    std::vector<GraphId> graphIds;
    for (std::size_t graph = 0; graph < program.graphs.size(); ++graph) {
        graphIds.push_back(matching.graphs[graph].value_or(static_cast<GraphId>(shared.graphs.size())));
        if (!matching.graphs[graph])
            shared.graphs.push_back({program.graphs[graph].name});
    }

    shared.nodes.resize(nodeCount);
    for (const Graph& graph : program.graphs) {
        for (const NodeId id : graph.nodes) {
            Node node = program.node(id);
            node.mapInputs([this](NodeId input) { return m_ids[indexOf(input)]; });
            node.graph = graphIds[indexOf(node.graph)];
            node.body = node.body ? std::optional(graphIds[indexOf(*node.body)]) : std::nullopt;
            node.origin.record = {}; // it points into a file that the timeline does not keep
            shared.graphs[indexOf(node.graph)].nodes.push_back(m_ids[indexOf(id)]);
            shared.nodes[indexOf(m_ids[indexOf(id)])] = std::make_shared<const Node>(std::move(node));
        }
    }
    return shared;
}

void Chain::advance(const Program& program, PassRun& pass)
{
    if (!std::exchange(m_hasOrder, true))
        m_order.extend({}, m_current);
    Matching matching = m_matching = matchNodes(m_current, program);
    Program next = withSharedIds(program, matching);
    for (std::vector<NodeId> swapped; !(swapped = m_order.extend(m_current, next)).empty();) {
        std::ranges::sort(swapped);
        for (std::optional<NodeId>& partner : matching.nodes) {
            if (partner && std::ranges::binary_search(swapped, *partner))
                partner.reset();
        }
        next = withSharedIds(program, matching);
    }

    Program& everything = m_timeline.everything;
    everything.nodes.insert(everything.nodes.end(), next.nodes.begin() + std::ssize(everything.nodes),
                            next.nodes.end());
    everything.graphs = next.graphs;
    std::vector<NodeId> order;
    for (std::size_t graph = 0; graph < next.graphs.size(); ++graph) {
        everything.graphs[graph].nodes = m_order.of(static_cast<GraphId>(graph));
        std::ranges::copy_if(everything.graphs[graph].nodes, std::back_inserter(order),
                             [&](NodeId id) { return m_current.find(id) || next.find(id); });
    }

    Rewrites rewrites = findRewrites(m_current, next, order);
    for (Step& step : rewrites.steps) {
        step.pass = m_timeline.passes.size();
        m_timeline.steps.push_back(std::move(step));
    }
    for (Finding& finding : rewrites.findings) {
        finding.position += pass.begin;
        finding.pass = m_timeline.passes.size();
        m_timeline.findings.push_back(std::move(finding));
    }
    pass.end = m_timeline.steps.size();
    pass.renames = std::move(rewrites.renames);
    pass.graphs = next.graphs;
    m_current = std::move(next);
}

void Chain::attachFacts(Stage& stage, PassRun& pass)
{
    pass.facts = std::move(stage.facts);
    for (Verdict& verdict : pass.facts.verdicts)
        verdict.node = m_ids[indexOf(verdict.node)];
    for (Metric& metric : stage.metrics) {
        for (auto& [node, value] : metric.values)
            node = m_ids[indexOf(node)];
        metric.pass = m_timeline.passes.size();
        m_timeline.metrics.push_back(std::move(metric));
    }
    for (Finding& finding : stage.findings)
        finding.node = m_ids[indexOf(finding.node)];

    // A pass that threw, tagged nodes or changed only weights has no edits, and still needs a step to be shown at.
    if (pass.begin == pass.end && (!pass.facts.verdicts.empty() || !stage.findings.empty())) {
        const bool hasFinding = !stage.findings.empty();
        m_timeline.steps.push_back(
            {.pass = m_timeline.passes.size(),
             .subject = hasFinding ? stage.findings.front().node : pass.facts.verdicts.front().node,
             .reason = hasFinding ? stage.findings.front().message : pass.facts.note,
             .title = hasFinding ? stage.findings.front().rule : "verdicts"});
        ++pass.end;
    }
    for (Finding& finding : stage.findings) {
        // A finding is shown at the step that touches its node, and that step is about the node from then on.
        const auto steps = std::span(m_timeline.steps).subspan(pass.begin);
        const auto own = std::ranges::find_if(
            steps, [&](const Step& step) { return std::ranges::count(step.edits, finding.node, &Edit::id) > 0; });
        Step& step = own == steps.end() ? steps.back() : *own;
        step.subject = finding.node;
        finding.position = &step - m_timeline.steps.data() + 1;
        finding.pass = m_timeline.passes.size();
        m_timeline.findings.push_back(std::move(finding));
    }
}

Timeline Chain::finish() &&
{
    /// Tells of the first file and keeps it alive, but cannot save.
    struct Compared : Source {
        explicit Compared(std::shared_ptr<const Source> source)
            : Source(*source)
            , first(std::move(source))
        {
        }
        std::optional<Program> readGraph(const std::string& name) const override { return first->readGraph(name); }

        std::shared_ptr<const Source> first;
    };
    m_timeline.isComparison = !m_timeline.passes.empty();
    if (m_timeline.isComparison)
        m_timeline.initial.source = m_timeline.everything.source =
            std::make_shared<Compared>(m_timeline.initial.source);
    return std::move(m_timeline);
}

} // namespace passlens
