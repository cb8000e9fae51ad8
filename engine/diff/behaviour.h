#pragma once

#include "engine/diff/matching.h"
#include "engine/graph/timeline.h"

namespace passlens {

/// What makes two programs behave differently though their nodes match: the order of reads and writes, how they are
/// called, the bounds of their sizes, and what is inside their delegates. The findings name nodes of `after`.
std::vector<Finding> behaviourChanges(const Program& before, const Program& after, const Matching& matching);

struct WeightComparison {
    bool isKnown = false; ///< both files hold weights, in a form that can be compared
    std::vector<std::string> differing; ///< by name, or "all" where the files do not tell them apart
};

WeightComparison compareWeights(const Source& before, const Source& after);

} // namespace passlens
