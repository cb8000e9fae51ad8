#pragma once

#include "engine/passes/builder/functions.h"

/// `scatter_reduce`, written with operators that have portable kernels in ExecuTorch.
namespace passlens {

enum class Reduction { Sum, Mean, Prod, Max, Min };

struct ScatterReduce {
    Reduction reduction = Reduction::Sum;
    bool includesSelf = true;
    int dim = 0; ///< counted from the front
    Tensor values; ///< not empty, and shaped like the target but along `dim`
    Tensor index; ///< int64: shaped like the values, or one vector for all their lines along `dim`
    /// Set if value i goes to entry i / runLength, or to none that is read. Only for a vector.
    std::optional<std::int64_t> runLength;
    bool hasGaps = false; ///< some values of a run may go to no entry that is read

    /// A new tensor. Throws Error for shapes that do not fit.
    Tensor into(const Tensor& target) const;
};

} // namespace passlens
