#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// The way from one program to another, as steps.
struct Rewrites {
    std::vector<Step> steps; ///< in graph order. Every step leaves a whole program.
    std::vector<Edit> renames;
    std::vector<Finding> findings; ///< where a change of dtype or shape starts. Positions count from the first step.
};

/// Groups the differences between two programs that share ids. `order` holds the nodes of both, inputs first.
/// A node of `after` that does not differ at all is made the same object as in `before`.
Rewrites findRewrites(const Program& before, Program& after, const std::vector<NodeId>& order);

} // namespace passlens
