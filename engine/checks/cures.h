#pragma once

#include "engine/graph/program.h"

namespace passlens {

/// What gets a call off the CPU.
struct Cure {
    std::string pass; ///< the pass that matches the call. Empty where no pass can help, since the cure needs weights.
    std::string remedy; ///< in whole sentences
    /// An operator of the call's decomposition that this does not cure, as Verdict::operatorName spells it.
    std::string remainder;
};

/// The pipeline of the passes that help on `backend`, or empty if it has none.
std::string pipelineFor(std::string_view backend);

/// The cures for the nodes of an exported model, from the passes that help on `backend`: "XnnpackBackend", "enn", "qnn"
/// or another backend's id. It does not know which nodes the backend refuses, so look up only those.
std::map<NodeId, Cure> curesIn(const Program& model, std::string_view backend);

} // namespace passlens
