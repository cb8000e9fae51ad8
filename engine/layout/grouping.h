#pragma once

#include "engine/layout/outline.h"

namespace passlens {

/// Fills in the order and the groups of an outline whose roles are known, and the places of its cards and chips.
void buildGroups(Outline& outline);

} // namespace passlens
