#pragma once

#include "engine/graph/program.h"

namespace passlens {

/// Which parts of a later program are those of an earlier one. Both vectors go by the later program's ids.
struct Matching {
    std::vector<std::optional<NodeId>> nodes;
    std::vector<std::optional<GraphId>> graphs;
};

/// The matches that need no search: graphs, their outputs, and inputs and weights with the same name.
Matching matchAnchors(const Program& before, const Program& after);

/// Matches by structure, whatever the nodes are called and in whatever order they stand. Matched nodes have the same
/// operator and lie in matched graphs. Takes time in proportion to the size of the graphs.
Matching matchNodes(const Program& before, const Program& after);

} // namespace passlens
