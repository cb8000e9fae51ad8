#pragma once

#include "engine/layout/lens.h"

#include "engine/layout/scene.h"

#include <list>

namespace passlens {

/// Shapes in scene units, to be painted list by list. Its texts point into the scene that it was made from, or into
/// `labels`.
struct DrawList {
    struct Box {
        Rect rect;
        double radius = 0;
        Color fill = 0;
        Color stroke = 0;
        double strokeWidth = 1;
        bool isDashed = false;
    };
    struct Line {
        Curve curve;
        Color color = 0;
        double width = 1;
        bool hasArrow = false;
        bool isDashed = false;
    };
    struct Text {
        std::string_view text;
        double x = 0; ///< of its left end
        double y = 0; ///< of its middle
        double size = 0;
        Color color = 0;
        bool isBold = false;
    };

    static constexpr double arrowLength = 6;
    static constexpr double arrowHalfWidth = 3.2;

    std::vector<Box> frames;
    std::vector<Line> lines;
    std::vector<Box> boxes;
    std::vector<Text> texts;
    std::shared_ptr<std::list<std::string>> labels = std::make_shared<std::list<std::string>>();
};

/// What to draw of a scene, and how.
struct View {
    Side side = Side::After;
    Rect area; ///< only what meets this is drawn
    double zoom = 1; ///< the lower, the less detail
    const Palette* palette = &Palette::light();
    const Scene::Item* selected = nullptr;
    const PlaceSet* matches = nullptr; ///< lit up
    const PlaceSet* traced = nullptr; ///< if there are any, the rest is dimmed
    const PlaceSet* picked = nullptr; ///< ringed as the selection is
    std::array<const Lens*, 2> lenses{}; ///< by side
};

/// The work follows what can be seen: groups outside the area, or too small to show their inside, are not entered.
DrawList draw(const Scene& scene, const View& view);

} // namespace passlens
