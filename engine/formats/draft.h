#pragma once

#include "engine/graph/program.h"

#include <unordered_map>

namespace passlens {

/// Collects the nodes of a printed or recorded program, which refer to one another by name.
/// Throws Error where they do not make a graph.
class ProgramDraft {
public:
    static constexpr std::size_t maxNesting = 32;

    /// Starts the top graph.
    explicit ProgramDraft(std::shared_ptr<const Source> source);

    /// Starts the nested graph for the nearest get_attr node whose target is `name` and which has none yet.
    /// False if there is no such node.
    bool beginNested(std::string_view name);
    /// Likewise for a graph without a name: the innermost graph's first get_attr node that a higher-order call reads.
    bool beginUnnamed();
    /// Starts the graph of the get_attr node that was just added. After its output, the present graph goes on.
    bool beginInline();
    /// Of the current graph's last node, or empty.
    const std::string& lastName() const;
    /// Whether the current graph has its output.
    bool isComplete() const;

    NodeId add(Node node);
    /// Makes `name` refer to a node of the current graph, as well as its own name does.
    void alias(const std::string& name, NodeId id) { m_names[name] = id; }
    std::optional<NodeId> find(std::string_view name) const;
    NodeId require(std::string_view name) const;
    /// The top graph's placeholder of that name, or null.
    Node* input(const std::string& name);

    Program finish() &&;

private:
    using Names = std::unordered_map<std::string, NodeId>;

    void begin(NodeId id);

    Program m_program;
    GraphId m_current = GraphId::Top;
    std::vector<std::pair<GraphId, Names>> m_suspended;
    std::vector<NodeId> m_called; ///< the get_attr nodes that higher-order calls read
    std::vector<std::shared_ptr<Node>> m_nodes;
    std::vector<std::size_t> m_depths{0}; ///< by graph
    Names m_names; ///< of the current graph
    std::unordered_map<std::string, NodeId> m_inputs;
    std::unordered_map<std::string, std::vector<NodeId>> m_attributes; ///< get_attr nodes without a body, by target
};

} // namespace passlens
