#pragma once

#include "engine/gnn/padding/slots.h"

/// Ways in which padding does harm although the operator that meets it treats each slot by itself.
namespace passlens {

/// An unpadded tensor that pairs up with padded slots along `axis` knows nothing of the unused ones, so its entries
/// reach the right edges only if they are all alike, as those of `ones(E)` are. Throws Error unless they are.
void requireUniform(const Rewriter& rewriter, const Slots& slots, const Input& input, int axis);

/// Writing padded values in place would pad whatever shares memory with the target, unseen. Throws Error if anything
/// may share it.
void requireUnshared(const Rewriter& rewriter, NodeId target);

/// Whether the call computes with one of these lengths as a plain number. The export turned `edge_index.size(1)`
/// into a constant, which counts the unused slots too.
std::optional<std::int64_t> lengthUsedAsNumber(const Call& call, const std::set<std::int64_t>& lengths);

} // namespace passlens
