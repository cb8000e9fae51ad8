#pragma once

#include "engine/graph/verdict.h"

#include <span>

namespace passlens {

/// Divides the calls as torch.fx's CapabilityBasedPartitioner does, if the backend takes those that `isTaken` marks.
/// Gives each call's partition, counted from 1 in execution order, or 0 for the CPU.
std::vector<std::uint32_t> partitionsOf(std::span<const Verdict> calls, const std::vector<bool>& isTaken);

} // namespace passlens
