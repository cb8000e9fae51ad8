#pragma once

#include "engine/graph/timeline.h"
#include "engine/support/json_text.h"

namespace passlens {

/// Adds `time`, `memory` and `size`, each if the timeline's costs have it.
void addCostSections(json::Object& report, const Timeline& timeline);

/// The same as a short page, with only the largest items of each list. Empty if the timeline has no costs.
/// It holds names from the files as they are.
std::string costSections(const Timeline& timeline);

} // namespace passlens
