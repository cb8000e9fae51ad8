#pragma once

#include "engine/formats/pte/pte.h"
#include "engine/formats/pte/wire.h"

namespace passlens::pte {

struct MethodGraph {
    Program program; ///< without a source
    std::vector<DelegateCall> delegateCalls;
};

/// Follows a method's instructions. `summary` must have its delegates, and gets its calls and its count of nodes.
MethodGraph readMethod(const wire::Method& method, Method& summary, Budget& budget, const Progress& progress);

} // namespace passlens::pte
