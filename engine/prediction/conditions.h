#pragma once

#include "engine/graph/operators.h"
#include "engine/graph/program.h"

namespace passlens {

/// Whether a call passes every test in `conditions`, as packaging/derive/decomposition/conditions.py writes them.
/// Nothing where that depends on a type which the file does not hold.
/// `isTrained` tells by node what needs a gradient, which a file does not record for the views of a parameter.
std::optional<bool> meets(const Program& program, const Node& node, std::string_view conditions,
                          const std::vector<bool>& isTrained = {});

} // namespace passlens
