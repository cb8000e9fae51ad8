#pragma once

#include "engine/graph/verdict.h"

#include <optional>

namespace passlens {

/// The work of each call, by node. A vector is empty where that is not known.
struct Effort {
    std::vector<double> milliseconds;
    std::vector<double> operations; ///< an estimate
};

/// An operator, after decomposition, that stays on the CPU. A branch or a loop counts as one.
struct CpuOperator {
    /// Its calls that were refused for one reason, and that the same pass cures.
    struct Refusal {
        std::string reason; ///< empty if nobody said
        std::string remedy;
        std::string remedyPass;
        std::vector<NodeId> nodes; ///< one for each call, in graph order
        std::optional<double> milliseconds;
    };

    std::string name;
    std::size_t count = 0;
    std::size_t cost = 0; ///< by how many the partitions would be fewer if the backend took it, and nothing else
    /// The same if the backend also took its partners, and all operators that rank before them.
    std::size_t jointCost = 0;
    std::vector<std::string> partners; ///< that split the graph at the same places
    bool isKnown = true; ///< otherwise it is only assumed to stay as it is
    bool isFree = false; ///< it computes a size or asserts something, which takes almost no time
    std::vector<NodeId> nodes; ///< that it comes from, in graph order
    std::vector<Refusal> refusals;
    std::optional<double> milliseconds;
    double operations = 0;

    /// The `__name__` by which a partitioner knows it.
    std::string partitionerName() const;
    /// What moving it to the backend would save, as a sentence. Empty if that is no partition.
    std::string gain() const;
};

/// The slowest first where times are known. Otherwise those that save the most partitions, and then the largest.
std::vector<CpuOperator> rankedCpuOperators(const Delegation& delegation, const Effort& effort);

struct RankedRefusal {
    const CpuOperator* owner = nullptr;
    const CpuOperator::Refusal* refusal = nullptr;
};
/// The refusals of all operators: the slowest first where times are known, and otherwise in the operators' order.
std::vector<RankedRefusal> rankedRefusals(const std::vector<CpuOperator>& cpu);

/// A partitioner's reason with a full stop.
std::string asSentence(std::string_view reason);
/// What the user can do about a call on the CPU.
std::string remedyFor(const Verdict& verdict);

} // namespace passlens
