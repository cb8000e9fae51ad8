#pragma once

#include "engine/graph/program.h"

#include <functional>
#include <unordered_map>
#include <unordered_set>

namespace passlens {

/// Reads the graphs of a Program or of a Rewriter, which must outlive it.
struct GraphAccess {
    template <typename Owner>
    GraphAccess(const Owner& owner)
        : node([&owner](NodeId id) -> const Node& { return owner.node(id); })
        , nodes([&owner](GraphId id) {
            if constexpr (std::same_as<Owner, Program>)
                return owner.graph(id).nodes;
            else
                return owner.nodes(id);
        })
    {
    }

    std::function<const Node&(NodeId)> node;
    std::function<std::vector<NodeId>(GraphId)> nodes;
};

/// What a call does besides yielding its result.
struct Effects {
    std::vector<NodeId> written; ///< the inputs that it may change
    std::vector<NodeId> shared; ///< the inputs whose memory its result may share
    bool isImpure = false; ///< it asserts, draws random numbers, or reaches outside the graph
    bool isUnknown = false; ///< it has no schema here, so it is taken to write and to share all its inputs
};

/// From the operator's schema or, for a call of nested graphs, from all that is in those.
Effects effectsOf(const GraphAccess& graphs, const Node& node);

/// Which nodes of one graph may share memory, and which of that memory some node writes.
class Aliases {
public:
    Aliases(const GraphAccess& graphs, GraphId graph);

    /// The same for nodes that may share memory.
    NodeId memoryOf(NodeId node) const;
    bool isWritten(NodeId node) const { return m_written.contains(memoryOf(node)); }
    bool hasWrites() const { return !m_written.empty(); }
    bool hasImpureCall() const { return m_hasImpureCall; }
    bool hasUnknownCall() const { return m_hasUnknownCall; }
    /// Lets a new node stand for the memory of the one that it replaces.
    void replace(NodeId old, NodeId node) { m_leaders.try_emplace(node, memoryOf(old)); }

private:
    mutable std::unordered_map<NodeId, NodeId> m_leaders; ///< a union-find forest, without its roots
    std::unordered_set<NodeId> m_written;
    bool m_hasImpureCall = false;
    bool m_hasUnknownCall = false;
};

} // namespace passlens
