#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// One order for the nodes of two programs that share ids. The picture needs it, since it draws both as one graph.
struct UnionOrder {
    std::vector<Graph> graphs; ///< each node after all that it reads in either program
    /// If a pass swapped two nodes, there is no such order. These nodes then come before one that they read.
    std::vector<NodeId> swapped;
};

/// Old nodes keep their order where they can. A new node goes after the node that it replaces or comes from, or else
/// before its first reader.
UnionOrder unionOrder(const Program& previous, const Program& next, std::span<const Lineage> lineage = {});

} // namespace passlens
