#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// Where the calls of a `.pte`, or of a graph with delegates, run. Nothing for a program that has not been lowered.
std::optional<Delegation> builtDelegation(const Program& program);

/// What the partitioners of a recording decided. Nothing if none ran.
std::optional<Delegation> recordedDelegation(const Timeline& timeline);

} // namespace passlens
