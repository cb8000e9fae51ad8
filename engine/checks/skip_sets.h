#pragma once

#include "engine/graph/program.h"

#include <span>

namespace passlens {

/// The two arguments with which Qualcomm's partitioner is told to leave nodes on the CPU.
enum class SkipSet { NodeIds, Operators };

/// As Python: `skip_node_id_set={"aten_add_tensor"}`. Throws Error, saying why, unless the nodes include calls in the
/// edge dialect, since the partitioner sees no other names.
std::string skipSetText(const Program& program, std::span<const NodeId> nodes, SkipSet kind);

} // namespace passlens
