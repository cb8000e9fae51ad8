#pragma once

#include <algorithm>

namespace passlens {

/// In scene units, which are pixels at a zoom of 1. The y axis points down.
struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    double centerX() const { return x + width / 2; }
    bool contains(double px, double py) const { return px >= x && px <= right() && py >= y && py <= bottom(); }
    bool intersects(const Rect& other) const
    {
        return x <= other.right() && other.x <= right() && y <= other.bottom() && other.y <= bottom();
    }
    Rect grown(double margin) const { return {x - margin, y - margin, width + 2 * margin, height + 2 * margin}; }
    Rect united(const Rect& other) const
    {
        const double left = std::min(x, other.x);
        const double top = std::min(y, other.y);
        return {left, top, std::max(right(), other.right()) - left, std::max(bottom(), other.bottom()) - top};
    }

    bool operator==(const Rect&) const = default;
};

/// A piece of an edge: straight down from (x0, y0) to `bend`, and from there in an S to (x1, y1).
struct Curve {
    double x0 = 0;
    double y0 = 0;
    double bend = 0;
    double x1 = 0;
    double y1 = 0;

    Rect bounds() const { return Rect{x0, y0}.united({x1, y1}); }
};

} // namespace passlens
