#pragma once

#include "engine/gnn/padding/slots.h"

namespace passlens {

/// How a call writes the entries of padded slots into an unpadded tensor.
struct Scatter {
    int dim = 0; ///< of the target, which the first index runs along
    std::vector<Padded> indices; ///< each with the slots that are real in all the call's inputs
    std::vector<std::pair<const Input*, int>> unpadded; ///< inputs that pair up with the slots, and along which axis
};

/// Nothing if the call is no scatter, or stays within each slot like any operator along another dimension.
/// Throws Error for a scatter that has no guard.
std::optional<Scatter> asScatter(const Call& call, const std::vector<Padded>& padded, Slots& slots);

} // namespace passlens
