#pragma once

#include "engine/layout/layouter.h"
#include "engine/layout/lens.h"
#include "engine/report/explanation.h"
#include "engine/report/ranking.h"

namespace passlens {

// The parts of the HTML report that say what is wrong.

/// The figures, the findings with a picture of each of the first few, and the ranked tables.
std::string findingsHtml(const TimelinePtr& timeline, const Explanation& explanation, const Progress& progress);

/// An SVG of the part of a scene around `area`.
std::string pictureAround(const Scene& scene, Rect area, const Lens& lens, const Scene::Item* selected = nullptr);

} // namespace passlens
