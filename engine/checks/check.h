#pragma once

#include "engine/checks/target.h"
#include "engine/graph/timeline.h"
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

/// Where the operators that one node decomposes into run.
struct Placement {
    std::uint32_t first = 0; ///< partitions count from 1, and 0 stands for none
    std::uint32_t last = 0;
    std::uint32_t onCpu = 0; ///< how many operators
    std::uint32_t errors = 0; ///< among the findings

    void add(const Placement& more);
    /// "P2", "CPU", "P2–P3 + CPU" or "P2–P9 + 12 CPU, 2 errors". Empty for a node that comes to nothing.
    std::string text() const;
};

struct CheckResult {
    std::string subject; ///< "Samsung ENN in ExecuTorch 1.4.1"
    std::string caveat;
    std::vector<Finding> findings; ///< in graph order, with a nested graph before its call
    std::optional<std::size_t> partitions; ///< nothing for a target that has no partitioner
    std::vector<CpuOperator> cpu; ///< the costliest first
    std::vector<Placement> placements; ///< by node

    /// "3 partitions, 2 calls on the CPU". Empty without a partitioner.
    std::string summary() const;
};

/// Predicts what a target will do with a program or, for one that is built already, tells what it did.
/// Throws Error for a release that has no table.
CheckResult check(const Program& program, const CheckOptions& options, const Progress& progress = {});

} // namespace passlens
