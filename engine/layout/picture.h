#pragma once

#include "engine/layout/draw.h"

namespace passlens {

/// A page for export: the two sides of a scene next to each other under captions, or one side if they are the same.
/// Its texts point into the scene.
struct Picture {
    struct Panel {
        Rect place; ///< on the page
        Rect area; ///< of the scene, which is scaled by `zoom` into `place` and clipped to it
        DrawList list;
    };

    /// `view` says what to draw of each side; its own side is ignored.
    Picture(const Scene& scene, View view);

    double width = 0;
    double height = 0;
    double zoom = 1;
    Color background = 0;
    DrawList captions; ///< in page units
    std::vector<Panel> panels;
};

std::string toSvg(const Picture& picture);

/// The nodes and edges of both sides as one graph in Graphviz's language, with open groups as clusters.
std::string toDot(const Scene& scene, const Palette& palette);

} // namespace passlens
