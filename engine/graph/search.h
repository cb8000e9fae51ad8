#pragma once

#include "engine/graph/comparison.h"

#include <unordered_map>

namespace passlens {

/// Finds nodes of a timeline, which must outlive it.
class SearchIndex {
public:
    explicit SearchIndex(const Timeline& timeline);

    /// The nodes on either side whose name, operator, dtype, shape or module contains every word of the query, in
    /// any case: in graph order, but with an exact name first. If there are none, the query is taken as a pasted
    /// error line, and these are the nodes that it names, or else those of the operators that it names.
    std::vector<NodeId> find(std::string_view query, const Comparison& comparison) const;

private:
    struct Entry {
        NodeId node;
        std::string text;
    };

    std::vector<NodeId> namedIn(std::string_view line) const;

    const Program& m_program;
    std::vector<Entry> m_entries;
    std::unordered_multimap<std::string_view, NodeId> m_byName;
};

enum class Direction { Inputs, Users };

/// `start`, and all nodes on either side that it depends on, or that depend on it.
std::vector<NodeId> trace(const Comparison& comparison, NodeId start, Direction direction);

} // namespace passlens
