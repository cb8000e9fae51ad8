#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// What a step with edits did, by operator: "silu became sigmoid and mul". Equal rewrites get equal titles.
std::string titleOf(const Step& step);

} // namespace passlens
