#pragma once

#include "engine/graph/program.h"

namespace passlens {

/// Which parts of a later program are those of an earlier one. Both vectors go by the later program's ids.
struct Matching {
    std::vector<std::optional<NodeId>> nodes;
    std::vector<std::optional<GraphId>> graphs;
};

/// What is known about two programs besides their structure.
struct Provenance {
    /// By node: equal numbers for nodes that come from the same node of the export, and 0 where nobody knows.
    std::vector<std::uint64_t> before;
    std::vector<std::uint64_t> after;
    bool keepsWeightNames = false; ///< one is made from the other, so a weight with another name is another weight
};

/// A weight's name in the model. Empty where tracing numbers it afresh, so that the name says nothing.
std::string_view lastingName(const Node& node);

/// The matches that need no search: graphs, their outputs, inputs and weights with the same name, and the only call on
/// each side with one origin and one operator.
Matching matchAnchors(const Program& before, const Program& after, const Provenance& provenance);

/// Matches by structure, whatever the nodes are called and in whatever order they stand. Matched nodes have the same
/// operator and lie in matched graphs. Takes time in proportion to the size of the graphs.
Matching matchNodes(const Program& before, const Program& after, const Provenance& provenance = {});

} // namespace passlens
