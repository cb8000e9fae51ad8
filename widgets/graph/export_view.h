#pragma once

#include "engine/layout/draw.h"

#include <QString>

namespace passlens {

/// Saves both sides of what `view` shows, as SVG, PNG or PDF by the name's extension. Throws Error.
void exportView(const Scene& scene, const View& view, const QString& path);

} // namespace passlens
