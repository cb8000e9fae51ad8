#pragma once

#include "engine/layout/graphviz.h"
#include "engine/layout/scene.h"
#include "engine/support/progress.h"

namespace passlens {

/// Gives the items of a scene their rectangles, and turns its edges into wires.
/// With `stacksFragments`, parts that no edge joins go one below the other instead of side by side.
void arrange(Scene& scene, Graphviz& graphviz, bool stacksFragments, const Progress& progress);

} // namespace passlens
