// Matches each stage with the one before it, and gives its nodes the ids of the timeline.

#include "engine/diff/chain.h"

#include "engine/diff/behaviour.h"
#include "engine/diff/fingerprints.h"
#include "engine/diff/parents.h"
#include "engine/diff/rewrites.h"
#include "engine/diff/union_order.h"

#include <algorithm>
#include <utility>

namespace passlens {

/// Two stages in one small space of ids: those of the earlier stage, and then those of the nodes that are new.
struct Chain::Pair {
    Pair(const Program& earlier, const Program& later, Matching matching)
    {
        const Edges old(earlier);
        for (const Graph& graph : earlier.graphs)
            next.graphs.push_back({graph.name});
        for (std::size_t graph = 0; graph < later.graphs.size(); ++graph) {
            graphsOfLater.push_back(matching.graphs[graph].value_or(static_cast<GraphId>(next.graphs.size())));
            if (!matching.graphs[graph])
                next.graphs.push_back({later.graphs[graph].name});
        }
        do {
            std::ranges::sort(order.swapped);
            std::size_t count = earlier.nodes.size();
            nodesOfLater.resize(later.nodes.size());
            for (const Graph& graph : later.graphs) {
                for (const NodeId id : graph.nodes) {
                    std::optional<NodeId>& partner = matching.nodes[indexOf(id)];
                    if (partner && std::ranges::binary_search(order.swapped, *partner))
                        partner.reset();
                    nodesOfLater[indexOf(id)] = partner ? *partner : static_cast<NodeId>(count++);
                }
            }
            next.nodes.resize(count);
            order = unionOrder(old, Edges(later, nodesOfLater, graphsOfLater, next.graphs));
        } while (!order.swapped.empty());

        for (const Graph& graph : later.graphs) {
            for (const NodeId id : graph.nodes) {
                auto node = std::make_shared<Node>(later.node(id));
                renumber(*node, nodesOfLater, graphsOfLater);
                node->origin.record = {}; // it points into a file that the timeline does not keep
                next.graphs[indexOf(node->graph)].nodes.push_back(nodesOfLater[indexOf(id)]);
                next.nodes[indexOf(nodesOfLater[indexOf(id)])] = std::move(node);
            }
        }
    }

    static void renumber(Node& node, const std::vector<NodeId>& nodeIds, const std::vector<GraphId>& graphIds)
    {
        node.mapInputs([&](NodeId input) { return nodeIds[indexOf(input)]; });
        node.graph = graphIds[indexOf(node.graph)];
        node.body = node.body ? std::optional(graphIds[indexOf(*node.body)]) : std::nullopt;
    }

    /// With the timeline's ids.
    std::vector<Graph> inTimeline(const std::vector<Graph>& some, const std::vector<Graph>& all) const
    {
        std::vector<Graph> result;
        result.reserve(all.size());
        for (const Graph& graph : all)
            result.push_back({graph.name});
        for (std::size_t graph = 0; graph < some.size(); ++graph) {
            for (const NodeId id : some[graph].nodes)
                result[indexOf(graphs[graph])].nodes.push_back(nodes[indexOf(id)]);
        }
        return result;
    }

    Program next;
    UnionOrder order;
    std::vector<NodeId> nodesOfLater; ///< these two lead from the later stage's ids to the pair's,
    std::vector<GraphId> graphsOfLater;
    std::vector<NodeId> nodes; ///< and these from the pair's to the timeline's
    std::vector<GraphId> graphs;
};

void Chain::add(Stage stage)
{
    const std::size_t position = m_timeline.steps.size();
    PassRun pass{stage.name, position, position};
    const bool isFirst = m_last.graphs.empty();
    if (isFirst)
        start(std::move(*stage.program));
    else if (stage.program)
        advance(stage, pass);
    if (isFirst && !stage.facts.seconds && stage.findings.empty() && stage.facts.verdicts.empty())
        return; // a plain graph, and no pass's result
    if (isFirst || stage.facts.phase == PassFacts::Phase::Export)
        noteExport();
    notePhase(stage.facts);
    attachFacts(stage, pass);
    m_timeline.passes.push_back(std::move(pass));
}

void Chain::start(Program program)
{
    m_timeline.initial = m_timeline.everything = m_last = std::move(program);
    m_versions = m_last.nodes;
    for (std::size_t id = 0; id < m_last.nodes.size(); ++id)
        m_ids.push_back(static_cast<NodeId>(id));
    for (std::size_t id = 0; id < m_last.graphs.size(); ++id)
        m_graphIds.push_back(static_cast<GraphId>(id));
}

std::vector<std::optional<NodeId>> Chain::statedRoots(const Program& program) const
{
    std::vector<std::optional<NodeId>> roots(program.nodes.size());
    for (const NodeId id : program.graph().nodes) {
        const Node& node = program.node(id);
        const auto root = node.origin.exported ? m_exportNames.find(*node.origin.exported) : m_exportNames.end();
        if (root != m_exportNames.end())
            roots[indexOf(id)] = root->second;
    }
    return roots;
}

void Chain::advance(Stage& stage, PassRun& pass)
{
    if (m_exportIds.empty())
        noteExport();
    Program& program = *stage.program;
    std::vector<Lineage>& lineage = m_timeline.lineage;
    const auto numberOf = [](std::optional<NodeId> root) { return root ? indexOf(*root) + 1 : 0; };
    const auto recordedRoot = [&](NodeId id) {
        return lineage[indexOf(id)].isRecorded ? numberOf(lineage[indexOf(id)].root) : 0;
    };
    const auto roots = stage.isOtherFile || stage.isInsideBackend
                           ? std::vector<std::optional<NodeId>>(program.nodes.size())
                           : statedRoots(program);
    Provenance provenance{.keepsWeightNames =
                              !stage.isOtherFile && (stage.facts.seconds || program.source->holdsInstructions)};
    if (stage.isInsideBackend) { // the export is in another track, so only its names are known
        const auto nameKey = [](const NodePtr& node) {
            return node->origin.exported ? hashedText(1, *node->origin.exported) : 0;
        };
        std::ranges::transform(m_last.nodes, std::back_inserter(provenance.before), nameKey);
        std::ranges::transform(program.nodes, std::back_inserter(provenance.after), nameKey);
    } else {
        std::ranges::transform(m_ids, std::back_inserter(provenance.before), recordedRoot);
        std::ranges::transform(roots, std::back_inserter(provenance.after), numberOf);
    }
    m_matching = matchNodes(m_last, program, provenance);
    if (stage.isOtherFile) {
        std::ranges::move(behaviourChanges(m_last, program, m_matching), std::back_inserter(stage.findings));
        stage.facts.file = program.source->path.filename().string();
    }

    Pair pair(m_last, program, m_matching);
    admitNewNodes(pair);
    m_ids.clear();
    for (std::size_t id = 0; id < program.nodes.size(); ++id) {
        m_ids.push_back(pair.nodes[indexOf(pair.nodesOfLater[id])]);
        if (roots[id]) {
            setRoot(m_ids.back(), *roots[id]);
            lineage[indexOf(m_ids.back())].isRecorded = true;
        }
    }
    m_graphIds.clear();
    for (const GraphId graph : pair.graphsOfLater)
        m_graphIds.push_back(pair.graphs[indexOf(graph)]);

    std::vector<NodeId> order;
    for (const Graph& graph : pair.order.graphs)
        order.insert(order.end(), graph.nodes.begin(), graph.nodes.end());
    Rewrites rewrites = findRewrites(m_last, pair.next, order, stage.isInsideBackend);
    takeEdits(pair, pass.renames = std::move(rewrites.renames));
    for (Step& step : rewrites.steps) {
        step.pass = m_timeline.passes.size();
        step.subject = pair.nodes[indexOf(step.subject)];
        for (Replacement& each : step.replacements)
            each = {pair.nodes[indexOf(each.from)], pair.nodes[indexOf(each.to)]};
        takeEdits(pair, step.edits);
        for (const auto [parent, child] : parentsIn(step, recordedRoot)) {
            lineage[indexOf(child)].parent = parent;
            if (const auto root = lineage[indexOf(parent)].root; root && !lineage[indexOf(child)].root)
                setRoot(child, *root);
        }
        for (const Edit& edit : step.edits) {
            if (Lineage& own = lineage[indexOf(edit.id)]; !edit.before && !own.parent)
                own.parent = own.root;
        }
        m_timeline.steps.push_back(std::move(step));
    }
    for (Finding& finding : rewrites.findings) {
        finding.node = pair.nodes[indexOf(finding.node)];
        finding.position += pass.begin;
        finding.pass = m_timeline.passes.size();
        m_timeline.findings.push_back(std::move(finding));
    }
    pass.end = m_timeline.steps.size();
    pass.graphs = pair.inTimeline(pair.next.graphs, m_timeline.everything.graphs);
    if (pass.end > pass.begin + 1)
        pass.midway = pair.inTimeline(pair.order.graphs, m_timeline.everything.graphs);
    m_last = std::move(program);
}

void Chain::admitNewNodes(Pair& pair)
{
    Program& everything = m_timeline.everything;
    pair.nodes = std::move(m_ids);
    pair.graphs = std::move(m_graphIds);
    for (const Graph& graph : std::span(pair.next.graphs).subspan(pair.graphs.size())) {
        pair.graphs.push_back(static_cast<GraphId>(everything.graphs.size()));
        everything.graphs.push_back({graph.name});
    }
    for (const NodePtr& node : std::span(pair.next.nodes).subspan(pair.nodes.size())) {
        pair.nodes.push_back(static_cast<NodeId>(everything.nodes.size()));
        everything.nodes.emplace_back();
        everything.graphs[indexOf(pair.graphs[indexOf(node->graph)])].nodes.push_back(pair.nodes.back());
    }
    m_versions.resize(everything.nodes.size());
    m_timeline.lineage.resize(everything.nodes.size());
}

void Chain::takeEdits(const Pair& pair, std::vector<Edit>& edits)
{
    for (Edit& edit : edits) {
        const std::size_t id = indexOf(edit.id = pair.nodes[indexOf(edit.id)]);
        edit.before = m_versions[id];
        if (edit.after) {
            // The pair made this version and is done with it, so it needs no second copy.
            Node& node = *std::const_pointer_cast<Node>(edit.after);
            Pair::renumber(node, pair.nodes, pair.graphs);
            // A pass that drops a node's metadata does not change which line made the node.
            const std::optional<NodeId> root = m_timeline.lineage[id].root;
            const Node* older = edit.before ? edit.before.get() : root ? m_timeline.everything.find(*root) : nullptr;
            if (older && !node.origin.stackTrace)
                node.origin.stackTrace = older->origin.stackTrace;
            if (older && !node.origin.module && older->isCall())
                node.origin.module = older->origin.module;
        }
        m_versions[id] = edit.after;
        if (!edit.before)
            m_timeline.everything.nodes[id] = edit.after;
    }
}

void Chain::setRoot(NodeId node, NodeId root)
{
    Lineage& own = m_timeline.lineage[indexOf(node)];
    if (std::exchange(own.root, root) != root)
        own.rootName = m_timeline.lineage[indexOf(root)].rootName;
}

void Chain::noteExport()
{
    m_exportIds = m_ids;
    m_exportNames.clear();
    m_timeline.lineage.resize(m_versions.size());
    for (std::size_t own = 0; own < m_ids.size(); ++own) {
        const Node& node = *m_last.nodes[own];
        Lineage& lineage = m_timeline.lineage[indexOf(m_ids[own])];
        lineage = {lineage.parent, m_ids[own], node.name, true};
        if (node.graph == GraphId::Top)
            m_exportNames.emplace(node.name, m_ids[own]);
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
    if (!m_timeline.isComparison)
        return std::move(m_timeline);
    m_timeline.initial.source = m_timeline.everything.source = std::make_shared<Compared>(m_timeline.initial.source);
    for (Graph& graph : m_timeline.everything.graphs) {
        std::ranges::stable_partition(
            graph.nodes, [this](NodeId id) { return m_timeline.everything.node(id).op != Node::Op::Output; });
    }
    if (!m_timeline.loweredPass)
        m_timeline.modelPass = m_exportPass;
    m_timeline.modelPosition = m_timeline.modelPass ? m_timeline.passes[*m_timeline.modelPass].end : 0;
    return std::move(m_timeline);
}

} // namespace passlens
