#pragma once

#include "engine/gnn/padding/slots.h"

namespace passlens {

/// The dimension of the call's result that stands for dimension `axis` of `input`, provided that the call treats
/// each entry along it by itself. Nothing if it mixes, drops or regroups those entries, or is not known here.
std::optional<int> followAxis(const Call& call, const Input& input, int axis);

/// The padding after a reshape that merges the padded dimension with its neighbours, or parts it from them again.
/// Nothing if the reshape splits the slots themselves, or the call is no reshape.
std::optional<Padding> followReshape(const Call& call, const Padded& padded, Slots& slots);

/// Whether the call takes only the type or the device from this input.
bool ignoresContent(const Call& call, const Input& input);
/// Whether every element of the result is an element of an input.
bool onlyMovesElements(const Call& call);
/// Whether it gives the same elements another shape.
bool isReshape(const Call& call);

} // namespace passlens
