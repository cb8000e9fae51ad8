#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// Which node reads which in one program. It is flat, so it is cheap to make anew under other ids.
class Edges {
public:
    explicit Edges(const Program& program);
    /// `nodeIds` and `graphIds` go by the program's own ids.
    Edges(const Program& program, std::span<const NodeId> nodeIds, std::span<const GraphId> graphIds,
          std::vector<Graph> graphs);

    const std::vector<Graph>& graphs() const { return m_graphs; }
    std::size_t size() const { return m_nodes.size(); }
    bool has(NodeId id) const { return indexOf(id) < size() && m_nodes[indexOf(id)].exists; }
    GraphId graphOf(NodeId id) const { return m_nodes[indexOf(id)].graph; }
    /// Empty for a node that the program lacks.
    std::span<const NodeId> inputs(NodeId id) const;

private:
    struct Entry {
        bool exists = false;
        GraphId graph{};
        std::uint32_t first = 0;
        std::uint32_t count = 0;
    };

    std::vector<Graph> m_graphs;
    std::vector<Entry> m_nodes;
    std::vector<NodeId> m_inputs;
};

/// One order for the nodes of two programs that share ids. The picture needs it, since it draws both as one graph.
struct UnionOrder {
    std::vector<Graph> graphs; ///< each node after all that it reads in either program
    /// If a pass swapped two nodes, there is no such order. These nodes then come before one that they read.
    std::vector<NodeId> swapped;
};

/// Old nodes keep their order where they can. A new node goes after the node that it replaces or comes from. One that
/// replaces nothing stays where it was inserted.
UnionOrder unionOrder(const Edges& previous, const Edges& next, std::span<const Lineage> lineage = {});

} // namespace passlens
