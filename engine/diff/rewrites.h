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
/// With `outputsOnly`, a change of type is a finding only if it reaches an output.
Rewrites findRewrites(const Program& before, const Program& after, const std::vector<NodeId>& order, bool outputsOnly);

} // namespace passlens
