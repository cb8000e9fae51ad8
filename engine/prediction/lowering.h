#pragma once

#include "engine/graph/program.h"
#include "engine/prediction/backend.h"
#include "engine/support/progress.h"

namespace passlens {

/// The calls that a vendor's partitioner would be given for a program: after functionalization, decomposition and the
/// backend's clean-up, in execution order and without dead ones. None has a partition yet.
/// Without a backend, everything decomposes and nothing is cleaned up.
/// Throws Error if the result would be hundreds of times as large as the program.
std::vector<Verdict> lowerToEdge(const Program& program, const Backend* backend, const Progress& progress = {});

} // namespace passlens
