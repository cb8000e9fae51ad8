#pragma once

#include "engine/graph/names.h"
#include "engine/graph/timeline.h"
#include "engine/support/progress.h"

#include <list>
#include <set>

namespace passlens {

/// The only way to change a program. It records every edit under the current step, and yields a Timeline.
/// Misuse, such as erasing a node that still has users, throws std::logic_error.
class Rewriter {
public:
    /// Each edit copies its node. That costs nothing to speak of, unless the node has very many inputs: then it costs
    /// their number. Past the limit in all, an edit throws std::overflow_error, which Pipeline turns into an Error.
    static std::size_t costOfEditing(const Node& node);
    static constexpr std::size_t mostEditingCost = 4'000'000;

    explicit Rewriter(Program program, Progress progress = {});

    /// The reference stays valid, but goes on showing the node as it was before any later edit.
    const Node& node(NodeId id) const { return m_current.node(id); }
    bool contains(NodeId id) const { return m_current.find(id) != nullptr; }
    /// A copy of the graph's execution order, so it is safe to edit while walking it.
    std::vector<NodeId> nodes(GraphId graph = GraphId::Top) const;
    /// The graphs that exist now. A nested graph comes after the graph that holds it.
    std::vector<GraphId> graphs() const;
    const std::string& graphName(GraphId graph) const { return m_current.graph(graph).name; }
    const Source* source() const { return m_current.source.get(); }
    const std::set<NodeId>& users(NodeId id) const { return m_users[indexOf(id)]; }

    void beginPass(std::string name);
    /// Starts the step to which later edits belong. A step without edits is dropped.
    void beginStep(NodeId subject, std::string reason);
    /// Shows the nodes that this step adds from now on as one group, inside the subject's module.
    void openGroup(std::string label);

    /// Adds a node to the anchor's graph. Its name is made unique, or is made from its target if empty.
    NodeId insertBefore(NodeId anchor, Node node);
    NodeId insertAfter(NodeId anchor, Node node);
    void setArguments(NodeId id, std::vector<NamedArgument> arguments);
    void setValue(NodeId id, ValuePtr value);
    /// Makes every user of `from`, except `to` itself, read `to`. The program's signature follows.
    void replaceUses(NodeId from, NodeId to);
    /// Erases a node without users, and the nested graph that it stands for.
    void erase(NodeId id);

    /// Records why the pass leaves a node alone.
    void decline(NodeId id, std::string reason);
    void report(Finding finding);

    Timeline finish() &&;

private:
    using Order = std::list<NodeId>;

    NodeId insert(NodeId anchor, Order::iterator place, Node node);
    void store(NodeId id, NodePtr node);
    void endStep();
    Names& names(GraphId graph);

    Progress m_progress;
    Timeline m_timeline;
    Program m_current; ///< its graphs' orders are not kept up: m_orders is
    std::vector<Order> m_orders; ///< by graph. Erased nodes keep their place, so one order serves all steps.
    std::vector<Order::iterator> m_places; ///< by node
    std::vector<std::set<NodeId>> m_users; ///< by node
    std::vector<std::optional<Names>> m_names; ///< by graph, filled on first use
    std::vector<NodePtr> m_retired; ///< keeps alive what node() has handed out
    std::optional<Step> m_step;
    std::unordered_map<NodeId, std::size_t> m_editOf; ///< places in m_step->edits
    ModulePtr m_group;
    std::size_t m_editingCost = 0;
};

} // namespace passlens
