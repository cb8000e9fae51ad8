#pragma once

#include "engine/graph/effects.h"
#include "engine/graph/rewriter.h"

namespace passlens {

/// What a pattern needs to know beyond one node, of a Program or of a Rewriter, which must outlive it. Each fact is
/// worked out when it is first asked for.
class Surroundings {
public:
    explicit Surroundings(const Program& program);
    explicit Surroundings(const Rewriter& rewriter);

    const GraphAccess& graphs() const { return m_graphs; }
    const Node& node(NodeId id) const { return m_graphs.node(id); }
    /// The nodes that read it, without the assertions on its type that the export adds.
    std::vector<NodeId> readers(NodeId id) const;
    /// Whether some call changes its memory in place.
    bool isWritten(NodeId id) { return aliasesIn(node(id).graph).isWritten(id); }
    /// Whether its graph returns it, or a view of it.
    bool isReturned(NodeId id);
    /// Whether it is a weight that never changes, or the input by which a nested graph reads such a weight.
    bool isFixedWeight(NodeId id);
    /// Lets a new node stand for the memory of the node that it replaces.
    void replace(NodeId old, NodeId added);

    /// Notes that the readers of a call now read an earlier node.
    void merge(NodeId old, NodeId earlier);

    /// Nodes that one rewrite has added for later rewrites to read too, by a key of the pass's choosing.
    std::map<std::string, std::vector<NodeId>> shared;

private:
    Aliases& aliasesIn(GraphId graph);
    void findNestedWeights();

    GraphAccess m_graphs;
    const Source* m_source;
    std::function<std::vector<NodeId>(NodeId)> m_users;
    std::map<GraphId, Aliases> m_aliases;
    std::map<GraphId, std::set<NodeId>> m_returned;
    std::optional<std::set<NodeId>> m_nestedWeights;
};

bool isTypeAssertion(const Node& node);

} // namespace passlens
