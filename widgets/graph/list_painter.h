#pragma once

#include "engine/layout/draw.h"

#include <QRawFont>

#include <map>

class QPainter;

namespace passlens {

/// Paints draw lists with Qt, for the screen, PNG and PDF alike. Keep one around: it holds fonts.
///
/// It is tuned for the software rasterizer. Shapes are clipped and snapped to pixels here, since a frame can be a
/// million pixels tall. Straight parts are plain fills, and text goes out as glyphs on the engine's grid, unshaped.
class ListPainter {
public:
    /// Paints `area` of the scene, scaled by `zoom`, with its corner at the painter's origin.
    void paint(QPainter& painter, const DrawList& list, const Rect& area, double zoom);

private:
    struct Frame;

    void paintText(const Frame& frame, const DrawList::Text& text);
    const QRawFont& font(double pixelSize, bool isBold);

    std::map<std::pair<int, bool>, QRawFont> m_fonts; ///< by size in half pixels, and weight
};

} // namespace passlens
