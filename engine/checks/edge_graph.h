#pragma once

#include "engine/checks/backend.h"
#include "engine/graph/program.h"
#include "engine/support/progress.h"

namespace passlens {

/// What a vendor's partitioner would be given for a program: its operators after functionalization, decomposition
/// and the backend's clean-up, and how they are wired. It has no arguments and no types.
struct EdgeGraph {
    using Index = std::uint32_t;

    struct Operator {
        std::string name; ///< "aten.sigmoid.default", or "getitem"
        bool isKnown = true;
    };
    struct Call {
        Index kind = 0; ///< its place in `operators`
        NodeId origin{}; ///< the node that it comes from
        std::vector<Index> inputs; ///< earlier calls
        bool isNested = false; ///< it is in a branch or a loop, where no partitioner looks
        bool readsInput = false; ///< it depends on an input of the model, and not on constants alone
    };

    std::vector<Operator> operators;
    std::vector<Call> calls; ///< in execution order, without dead ones
    std::vector<NodeId> approximated; ///< nodes that may decompose in another way

    const Operator& operatorOf(const Call& call) const { return operators[call.kind]; }
};

/// Without a backend, everything decomposes and nothing is cleaned up.
/// Throws Error if the result would be hundreds of times as large as the program.
EdgeGraph lowerToEdge(const Program& program, const Backend* backend, const Progress& progress = {});

} // namespace passlens
