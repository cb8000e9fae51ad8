#pragma once

#include "engine/passes/builder/functions.h"

/// How substitute-ops tells guard-padding where padding begins, and how guard-padding knows its own work.
/// The marks are node names, so they survive saving, and a file can be saved between the two passes.
namespace passlens {

namespace marks {
inline constexpr std::string_view edges = "padded_edges";
inline constexpr std::string_view values = "padded_values";
inline constexpr std::string_view mask = "real_slots";
inline constexpr std::string_view guard = "guarded";
} // namespace marks

inline bool hasMark(const Node& node, std::string_view mark)
{
    return node.op == Node::Op::CallFunction && node.name.starts_with(mark);
}

/// `edges` [2, E], with -1 in the slots where `isReal` [E] is false.
Tensor markPaddedEdges(const Tensor& isReal, const Tensor& edges);
/// `values` [E, ...], with 0 in the slots where `isReal` [E] is false.
Tensor markPaddedValues(const Tensor& isReal, const Tensor& values);

/// The scalar that an unused slot of this type holds in a program's output: -1 for an index, otherwise zero.
Argument filler(DType dtype);

} // namespace passlens
