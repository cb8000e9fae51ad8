#pragma once

#include "engine/graph/comparison.h"

#include <unordered_map>

namespace passlens {

/// Finds nodes on either side of a comparison, which must outlive it.
class SearchIndex {
public:
    /// `notes` are more words that lead to a node, such as why it is on the CPU.
    explicit SearchIndex(const Comparison& comparison, const std::vector<std::pair<NodeId, std::string>>& notes = {});

    /// The nodes whose name, operator, dtype, shape, module, source line or notes contain every word of the query, in
    /// any case: in graph order, but with an exact name first. If there are none, the query is taken as a pasted
    /// error line, and these are the nodes that it names.
    std::vector<NodeId> find(std::string_view query) const;

private:
    struct Entry {
        NodeId node;
        std::string text;
        std::string line; ///< "model.py:13 "
    };

    const Comparison& m_comparison;
    std::vector<Entry> m_entries;
};

/// The nodes that an error message names, or else those of the operators that it names.
std::vector<NodeId> nodesNamedIn(std::string_view line, const Program& program);

enum class Direction { Inputs, Users };

/// `start`, and all nodes on either side that it depends on, or that depend on it.
std::vector<NodeId> trace(const Comparison& comparison, NodeId start, Direction direction);

} // namespace passlens
