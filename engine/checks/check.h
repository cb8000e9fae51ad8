#pragma once

#include "engine/graph/timeline.h"
#include "engine/prediction/target.h"
#include "engine/support/progress.h"

namespace passlens {

struct CheckOptions {
    const Target* target = nullptr;
    std::string release; ///< of ExecuTorch, such as "1.5". Empty for the target's default.
    std::string chipset; ///< that a built program should be for. Empty for any.

    bool operator==(const CheckOptions&) const = default;
};

/// For a target, or for a chipset and its vendor's target, named in any case. Throws Error, listing what there is.
CheckOptions checkOptionsFor(std::string_view targetOrChipset);

/// An operator, after decomposition, that the target leaves on the CPU. A branch or a loop counts as one.
struct CpuOperator {
    std::string name;
    std::size_t count = 0;
    std::size_t cost = 0; ///< by how many the partitions would be fewer if the target took it
    bool isKnown = true; ///< otherwise it is only assumed to stay as it is
    std::vector<NodeId> nodes; ///< that it comes from, in graph order

    /// The `__name__` by which a partitioner knows it.
    std::string partitionerName() const;
};

struct CheckResult {
    Delegation delegation;

    std::vector<CpuOperator> cpu; ///< the costliest first
    std::vector<Finding> findings; ///< in graph order, with a nested graph before its call

    /// "3 partitions, 2 calls on the CPU". Empty without a partitioner.
    std::string summary() const;
};

/// Ranks the operators on the CPU and runs the rules, whichever source the verdicts have.
CheckResult report(const Program& program, Delegation delegation, const CheckOptions& options);

/// Predicts what a target will do with a program or, for one that is built already, tells what it did.
/// Throws Error for a release that has no table.
CheckResult check(const Program& program, const CheckOptions& options, const Progress& progress = {});

} // namespace passlens
