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

std::vector<NodeId> UnionOrder::extend(const Program& previous, const Program& next)
{
    m_inputs.resize(std::max(m_inputs.size(), next.nodes.size()));
    std::vector<std::vector<NodeId>> newInputs(m_inputs.size());
    std::vector<std::optional<NodeId>> replacements(m_inputs.size());
    for (std::size_t id = 0; id < next.nodes.size(); ++id) {
        if (!next.nodes[id])
            continue;
        const Node* old = previous.find(static_cast<NodeId>(id));
        const std::vector<NodeId> earlier = old ? inputsOf(*old) : std::vector<NodeId>();
        std::size_t slot = 0;
        next.nodes[id]->forEachInput([&](NodeId input) {
            if (!std::ranges::binary_search(m_inputs[id], input))
                newInputs[id].push_back(input);
            if (slot < earlier.size() && !next.find(earlier[slot]) && !previous.find(input))
                replacements[indexOf(earlier[slot])] = input;
            ++slot;
        });
    }

    Walk walk{m_inputs, newInputs, previous};
    std::vector<std::vector<NodeId>> orders(next.graphs.size());
    for (std::size_t graph = 0; graph < orders.size(); ++graph) {
        const std::span<const NodeId> old = graph < m_orders.size() ? m_orders[graph] : std::span<const NodeId>();
        for (const NodeId id : old.first(old.size() - (old.empty() ? 0 : 1))) { // the output stays last
            walk.list(id, orders[graph]);
            if (replacements[indexOf(id)])
                walk.list(*replacements[indexOf(id)], orders[graph]);
        }
        for (const NodeId id : next.graphs[graph].nodes)
            walk.list(id, orders[graph]);
        if (!old.empty())
            walk.list(old.back(), orders[graph]);
    }
    if (!walk.swapped.empty())
        return walk.swapped;

    m_orders = std::move(orders);
    for (std::size_t id = 0; id < newInputs.size(); ++id) {
        if (newInputs[id].empty())
            continue;
        m_inputs[id].insert(m_inputs[id].end(), newInputs[id].begin(), newInputs[id].end());
        std::ranges::sort(m_inputs[id]);
    }
    return {};
}

} // namespace passlens
