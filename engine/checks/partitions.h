#pragma once

#include "engine/checks/edge_graph.h"

namespace passlens {

struct Partitions {
    std::size_t count = 0;
    /// By call: its partition, counted from 1 in execution order, or 0 for the CPU.
    std::vector<std::uint32_t> numbers;
};

/// As torch.fx's CapabilityBasedPartitioner divides the graph. `isTaken` is by operator.
Partitions partition(const EdgeGraph& graph, const std::vector<bool>& isTaken);

} // namespace passlens
