#pragma once

#include "engine/graph/timeline.h"

#include <functional>

namespace passlens {

/// For each node that a step adds, the older node of that step that it comes from, if one stands out.
/// `roots` gives a number for a node's origin in the export, or 0. Without one, the source line and module decide.
std::vector<Replacement> parentsIn(const Step& step, const std::function<std::uint64_t(NodeId)>& roots);

} // namespace passlens
