#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// The shell command that cuts the exported calls behind these nodes out of the model. Only a `.pt2` has the weights
/// for that, so for any other file the command names "model.pt2". Throws Error if there is no such call.
std::string extractionCommand(const Timeline& timeline, std::span<const NodeId> nodes);

} // namespace passlens
