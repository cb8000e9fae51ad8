#pragma once

#include "engine/load/companions.h"

namespace passlens {

/// Leads from the instructions, and from the nodes inside their delegates, to the nodes of the timeline.
class Links {
public:
    /// `all` must have instructions, and must outlive this.
    explicit Links(const Companions& all);

    const Program& model() const { return m_model; }
    /// By the id in Companions::instructions().
    const Payer& payerOf(NodeId node) const { return m_payers[indexOf(node)]; }
    /// For a node in the delegate that `call` runs. Without an owner, it is named after both.
    Payer payerInside(const pte::Call& call, const Node& inner) const;
    /// The one node of the model that all these handles lead to, with `call` as the payer's node.
    std::optional<Payer> solePayer(const pte::Call& call, const pte::Handles::List& handles) const;
    /// The nodes of the model that went into a delegate. None if no record tells.
    std::vector<NodeId> ownersInside(const pte::Call& call) const;

private:
    struct Holder {
        NodeId owner;
        bool isQuantization = false;
    };

    void linkRecordedGraph(const Program& last);
    void linkEdgeGraph();
    const std::string& nameOf(NodeId owner) const;
    std::optional<NodeId> modelNode(const std::string* name) const;

    const Companions& m_all;
    Program m_model;
    std::unordered_map<std::string_view, NodeId> m_modelNodes;
    std::vector<Payer> m_payers;
    std::unordered_map<std::uint32_t, std::vector<Holder>> m_holders; ///< by handle
};

} // namespace passlens
