#pragma once

#include "engine/graph/program.h"

namespace passlens {

/// One order for all nodes that a chain of programs ever has, with every node after all that it ever reads.
/// The picture needs it: it draws any two of the programs as one graph.
class UnionOrder {
public:
    /// Takes in the next program, which shares its ids with `previous`. Old nodes keep their order where they can,
    /// and a new one goes after the node that it replaces, or else before its first reader.
    ///
    /// If a pass swapped two nodes there is no such order. Then nothing changes, and these are the nodes that have to
    /// be given new ids.
    std::vector<NodeId> extend(const Program& previous, const Program& next);

    const std::vector<NodeId>& of(GraphId graph) const { return m_orders[indexOf(graph)]; }

private:
    std::vector<std::vector<NodeId>> m_orders; ///< by graph
    std::vector<std::vector<NodeId>> m_inputs; ///< by node, all that it has read, sorted
};

} // namespace passlens
