#pragma once

#include "engine/graph/effects.h"
#include "engine/passes/builder/builder.h"

/// What the nodes that compute a scatter's index prove about it, whatever the inputs are.
namespace passlens {

/// If `index` is the same along every dimension but `dim`, that one line of it as a vector, computed without the rest.
std::optional<Tensor> indexLine(const Rewriter& rewriter, const Aliases& aliases, const Tensor& index, int dim);

/// A vector that holds 0, 1, 2 and so on, each `length` times in a row, as the targets of a kNN graph's edges do.
struct Runs {
    std::int64_t length = 1;
    std::vector<std::int64_t> fillers; ///< what any entry may hold instead
};

std::optional<Runs> runsIn(const Rewriter& rewriter, const Aliases& aliases, NodeId vector);

} // namespace passlens
