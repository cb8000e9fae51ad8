#pragma once

#include "engine/graph/node.h"

#include <filesystem>

namespace passlens {

struct Graph {
    std::string name; ///< "main", or for a nested graph the path of its get_attr nodes: "submod_1.true_graph_0"
    std::vector<NodeId> nodes; ///< in execution order, the output last. Empty once a nested graph has been erased.
};

/// What a program was read from. A reader extends it with what its writer needs. Shared by all steps.
struct Source {
    virtual ~Source() = default;

    std::filesystem::path path;
    std::string format; ///< "pt2"
    std::string producer; ///< "PyTorch 2.14.1, schema 8.20"
    std::vector<SymbolRange> ranges;
    std::vector<std::string> warnings;
    std::vector<std::string> models; ///< the file's models or tracks, of which one is read at a time
    std::string model;
};

/// Says that a step gave all users of one node to another.
struct Replacement {
    NodeId from;
    NodeId to;
};

/// A model's graphs at one moment. Copies share their nodes, so they are cheap, and any thread may read one.
/// Readers build a Program; after that only a Rewriter makes changed ones.
struct Program {
    std::vector<NodePtr> nodes; ///< by id; null for a node that is erased or not yet made
    std::vector<Graph> graphs; ///< by id
    std::vector<Replacement> replacements; ///< all since it was read, oldest first
    std::shared_ptr<const Source> source;

    const Node* find(NodeId id) const { return indexOf(id) < nodes.size() ? nodes[indexOf(id)].get() : nullptr; }
    const Node& node(NodeId id) const { return *nodes[indexOf(id)]; }
    const Graph& graph(GraphId id = GraphId::Top) const { return graphs[indexOf(id)]; }
    /// The graphs that exist now, the top one first.
    std::vector<GraphId> graphIds() const;
    /// Throws Error, listing the names that there are.
    GraphId graphNamed(std::string_view name) const;
    std::size_t nodeCount() const;

    /// By node id, the nodes that read it: in execution order, once each.
    std::vector<std::vector<NodeId>> users() const;
    /// Throws std::logic_error unless every node reads only earlier nodes of its own graph.
    void verify() const;
};

} // namespace passlens
