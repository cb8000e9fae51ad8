#pragma once

#include "engine/graph/program.h"
#include "engine/prediction/target.h"
#include "engine/support/progress.h"

namespace passlens {

/// What a target would do with a program that has not been lowered. `release` is of ExecuTorch, and empty for the
/// target's default. Throws Error for a release that has no table.
Delegation predictedDelegation(const Program& program, const Target& target, std::string_view release,
                               const Progress& progress = {});

} // namespace passlens
