#include "engine/layout/picture.h"

namespace passlens {

Picture::Picture(const Scene& scene, View view)
    : zoom(view.zoom)
    , background(view.palette->canvas)
{
    const StepRange range = scene.comparison->range();
    const bool isPair = range.from != range.to;
    const double top = isPair ? 32 : 0;
    height = top + view.area.height * zoom;
    for (const Side side : {Side::Before, Side::After}) {
        if (!isPair && side == Side::Before)
            continue;
        view.side = side;
        const Rect place{width, top, view.area.width * zoom, height - top};
        panels.push_back({place, view.area, draw(scene, view)});
        width = place.right();
        if (!isPair)
            continue;
        captions.boxes.push_back({{place.x, 0, place.width, top}, 0, view.palette->header});
        captions.texts.push_back(
            {side == Side::Before ? "Before" : "After", place.x + 12, top / 2, 14, view.palette->text, true});
        if (side == Side::After)
            captions.boxes.push_back({{place.x, 0, 1, height}, 0, view.palette->border});
    }
}

} // namespace passlens
