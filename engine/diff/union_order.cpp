#include "engine/diff/union_order.h"

#include <algorithm>
#include <map>

namespace passlens {
namespace {

/// A depth-first walk that lists each node after its inputs, old and new.
class Walk {
public:
    Walk(const Edges& previous, const Edges& next)
        : m_previous(previous)
        , m_next(next)
        , m_states(std::max(previous.size(), next.size()))
    {
    }

    void list(NodeId start, std::vector<NodeId>& order)
    {
        enter(start);
        while (!m_stack.empty()) {
            const NodeId node = m_stack.back().node;
            const std::size_t next = m_stack.back().next++;
            const std::span<const NodeId> old = m_previous.inputs(node);
            const std::span<const NodeId> now = m_next.inputs(node);
            if (next == old.size() + now.size()) {
                m_states[indexOf(node)] = State::Listed;
                order.push_back(node);
                m_stack.pop_back();
                continue;
            }
            const NodeId input = next < old.size() ? old[next] : now[next - old.size()];
            m_states[indexOf(input)] == State::Open ? blame() : enter(input);
        }
    }

    std::vector<NodeId> takeSwapped() { return std::move(m_swapped); }

private:
    enum class State : std::uint8_t { Waiting, Open, Listed };
    struct Frame {
        NodeId node;
        std::size_t next = 0; ///< counts through its old inputs and then its new ones
    };

    void enter(NodeId node)
    {
        if (m_states[indexOf(node)] != State::Waiting)
            return;
        m_states[indexOf(node)] = State::Open;
        m_stack.push_back({node});
    }

    /// The old edges have no cycle, so this one leaves some old node by a new edge.
    void blame()
    {
        m_swapped.push_back(std::find_if(m_stack.rbegin(), m_stack.rend(), [this](const Frame& frame) {
                                const std::span<const NodeId> old = m_previous.inputs(frame.node);
                                return m_previous.has(frame.node) && frame.next > old.size();
                            })->node);
    }

    const Edges& m_previous;
    const Edges& m_next;
    std::vector<State> m_states;
    std::vector<Frame> m_stack;
    std::vector<NodeId> m_swapped;
};

/// By old node, the new ones that take its place or are inserted after it.
std::multimap<NodeId, NodeId> successorsOf(const Edges& previous, const Edges& next, std::span<const Lineage> lineage)
{
    std::multimap<NodeId, NodeId> successors;
    std::vector<bool> precedesRemoval(previous.size());
    for (const Graph& graph : previous.graphs()) {
        for (std::size_t place = 1; place < graph.nodes.size(); ++place)
            precedesRemoval[indexOf(graph.nodes[place - 1])] = !next.has(graph.nodes[place]);
    }
    for (const Graph& graph : next.graphs()) {
        std::optional<NodeId> lastKept;
        for (const NodeId id : graph.nodes) {
            if (previous.has(id))
                lastKept = id;
            else if (lastKept && !precedesRemoval[indexOf(*lastKept)] && !next.inputs(id).empty())
                successors.emplace(*lastKept, id);
            const std::span<const NodeId> earlier = previous.inputs(id);
            const std::span<const NodeId> now = next.inputs(id);
            for (std::size_t slot = 0; slot < std::min(earlier.size(), now.size()); ++slot) {
                if (!next.has(earlier[slot]) && !previous.has(now[slot]))
                    successors.emplace(earlier[slot], now[slot]);
            }
            std::optional<NodeId> parent = lineage.empty() || previous.has(id) ? std::nullopt : std::optional(id);
            while (parent && !previous.has(*parent))
                parent = lineage[indexOf(*parent)].parent;
            if (parent && !next.has(*parent) && previous.graphOf(*parent) == next.graphOf(id))
                successors.emplace(*parent, id);
        }
    }
    return successors;
}

} // namespace

Edges::Edges(const Program& program)
    : Edges(program, {}, {}, program.graphs)
{
}

Edges::Edges(const Program& program, std::span<const NodeId> nodeIds, std::span<const GraphId> graphIds,
             std::vector<Graph> graphs)
    : m_graphs(std::move(graphs))
    , m_nodes(nodeIds.empty() ? program.nodes.size() : indexOf(std::ranges::max(nodeIds)) + 1)
{
    const auto idOf = [&](NodeId own) { return nodeIds.empty() ? own : nodeIds[indexOf(own)]; };
    for (Graph& graph : m_graphs)
        graph.nodes.clear();
    for (const GraphId own : program.graphIds()) {
        const GraphId graph = graphIds.empty() ? own : graphIds[indexOf(own)];
        for (const NodeId id : program.graph(own).nodes) {
            const auto first = static_cast<std::uint32_t>(m_inputs.size());
            program.node(id).forEachInput([&](NodeId input) { m_inputs.push_back(idOf(input)); });
            m_nodes[indexOf(idOf(id))] = {true, graph, first, static_cast<std::uint32_t>(m_inputs.size()) - first};
            m_graphs[indexOf(graph)].nodes.push_back(idOf(id));
        }
    }
}

std::span<const NodeId> Edges::inputs(NodeId id) const
{
    return has(id) ? std::span(m_inputs).subspan(m_nodes[indexOf(id)].first, m_nodes[indexOf(id)].count)
                   : std::span<const NodeId>();
}

UnionOrder unionOrder(const Edges& previous, const Edges& next, std::span<const Lineage> lineage)
{
    const std::multimap<NodeId, NodeId> successors = successorsOf(previous, next, lineage);
    Walk walk(previous, next);
    std::vector<Graph> graphs;
    for (const Graph& graph : next.graphs()) {
        const std::span<const NodeId> old = graphs.size() < previous.graphs().size()
                                                ? previous.graphs()[graphs.size()].nodes
                                                : std::span<const NodeId>();
        std::vector<NodeId>& order = graphs.emplace_back(Graph{graph.name}).nodes;
        for (const NodeId id : old.first(old.size() - (old.empty() ? 0 : 1))) { // the output stays last
            walk.list(id, order);
            for (auto [each, last] = successors.equal_range(id); each != last; ++each)
                walk.list(each->second, order);
        }
        for (const NodeId id : graph.nodes)
            walk.list(id, order);
        if (!old.empty())
            walk.list(old.back(), order);
    }
    return {std::move(graphs), walk.takeSwapped()};
}

} // namespace passlens
