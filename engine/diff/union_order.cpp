#include "engine/diff/union_order.h"

#include "engine/diff/changes.h"

#include <algorithm>

namespace passlens {
namespace {

/// A depth-first walk that lists each node after its inputs, old and new.
struct Walk {
    enum class State : std::uint8_t { Waiting, Open, Listed };
    struct Frame {
        NodeId node;
        std::size_t next = 0; ///< counts through its old inputs and then its new ones
    };

    const std::vector<std::vector<NodeId>>& oldInputs;
    const std::vector<std::vector<NodeId>>& newInputs;
    const Program& previous;
    std::vector<State> states = std::vector<State>(newInputs.size());
    std::vector<NodeId> swapped;

    void list(NodeId start, std::vector<NodeId>& order)
    {
        std::vector<Frame> stack;
        const auto enter = [&](NodeId node) {
            states[indexOf(node)] = State::Open;
            stack.push_back({node});
        };
        if (states[indexOf(start)] == State::Waiting)
            enter(start);
        while (!stack.empty()) {
            const std::size_t node = indexOf(stack.back().node);
            const std::size_t next = stack.back().next++;
            const std::size_t oldCount = oldInputs[node].size();
            if (next == oldCount + newInputs[node].size()) {
                states[node] = State::Listed;
                order.push_back(stack.back().node);
                stack.pop_back();
                continue;
            }
            const NodeId input = next < oldCount ? oldInputs[node][next] : newInputs[node][next - oldCount];
            if (states[indexOf(input)] == State::Waiting)
                enter(input);
            else if (states[indexOf(input)] == State::Open)
                blame(stack);
        }
    }

    /// The old edges have no cycle, so this one leaves some old node by a new edge.
    void blame(const std::vector<Frame>& stack)
    {
        swapped.push_back(std::find_if(stack.rbegin(), stack.rend(), [this](const Frame& frame) {
                              return previous.find(frame.node) && frame.next > oldInputs[indexOf(frame.node)].size();
                          })->node);
    }
};

} // namespace

UnionOrder unionOrder(const Program& previous, const Program& next, std::span<const Lineage> lineage)
{
    const std::size_t count = std::max(previous.nodes.size(), next.nodes.size());
    std::vector<std::vector<NodeId>> oldInputs(count);
    std::vector<std::vector<NodeId>> newInputs(count);
    std::vector<std::vector<NodeId>> successors(count);
    for (const Graph& graph : previous.graphs) {
        for (const NodeId id : graph.nodes)
            oldInputs[indexOf(id)] = inputsOf(previous.node(id));
    }
    for (const Graph& graph : next.graphs) {
        for (const NodeId id : graph.nodes) {
            const std::vector<NodeId>& earlier = oldInputs[indexOf(id)];
            const std::vector<NodeId>& now = newInputs[indexOf(id)] = inputsOf(next.node(id));
            for (std::size_t slot = 0; slot < std::min(earlier.size(), now.size()); ++slot) {
                if (!next.find(earlier[slot]) && !previous.find(now[slot]))
                    successors[indexOf(earlier[slot])].push_back(now[slot]);
            }
            std::optional<NodeId> parent = lineage.empty() || previous.find(id) ? std::nullopt : std::optional(id);
            while (parent && !previous.find(*parent))
                parent = lineage[indexOf(*parent)].parent;
            if (parent && !next.find(*parent) && previous.node(*parent).graph == next.node(id).graph)
                successors[indexOf(*parent)].push_back(id);
        }
    }

    Walk walk{oldInputs, newInputs, previous};
    std::vector<Graph> graphs;
    for (std::size_t graph = 0; graph < next.graphs.size(); ++graph) {
        std::vector<NodeId>& order = graphs.emplace_back(Graph{next.graphs[graph].name}).nodes;
        const auto old = graph < previous.graphs.size() ? previous.graphs[graph].nodes : std::vector<NodeId>();
        for (const NodeId id : std::span(old).first(old.size() - (old.empty() ? 0 : 1))) { // the output stays last
            walk.list(id, order);
            for (const NodeId successor : successors[indexOf(id)])
                walk.list(successor, order);
        }
        for (const NodeId id : next.graphs[graph].nodes)
            walk.list(id, order);
        if (!old.empty())
            walk.list(old.back(), order);
    }
    return {std::move(graphs), std::move(walk.swapped)};
}

} // namespace passlens
