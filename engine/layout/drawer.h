#pragma once

#include "engine/layout/draw.h"

#include <algorithm>

namespace passlens::drawing {

using namespace metrics;

// The zooms below which things are left out.
constexpr double smallTextZoom = 0.6;
constexpr double titleZoom = 0.3;
constexpr double outlineZoom = 0.14;
constexpr double wireZoom = 0.05;
/// A group whose members get fewer pixels each than this is one plain box.
constexpr double smallestMember = 2.5;
constexpr double cardRadius = 5;

/// The state of one call of draw().
class Drawer {
public:
    Drawer(const Scene& scene, const View& view)
        : m_scene(scene)
        , m_view(view)
        , m_palette(*view.palette)
        , m_area(view.area.grown(16))
    {
    }

    DrawList run() &&
    {
        if (m_view.selected && !m_view.selected->isOpen && m_view.selected->sides.has(m_view.side))
            drawFarEdges();
        drawInside(m_scene.items.front(), m_palette.canvas, false);
        m_list.lines.insert(m_list.lines.end(), m_strongLines.begin(), m_strongLines.end());
        return std::move(m_list);
    }

private:
    bool isDimmed(Place begin, Place end) const
    {
        return m_view.traced && !m_view.traced->isEmpty() && m_view.traced->count(begin, end) == 0;
    }
    bool isMatch(const Scene::Item& item) const
    {
        return m_view.matches && m_view.matches->count(item.begin, item.end) > 0;
    }
    bool isSelected(const Scene::Item& item) const
    {
        return &item == m_view.selected || (m_view.picked && m_view.picked->count(item.begin, item.end) > 0);
    }
    Color lensColor(const Scene::Item& item) const
    {
        const Lens* lens = m_view.lenses[indexOf(m_view.side)];
        return lens ? lens->color(item.begin, item.end, m_palette) : 0;
    }

    Color ink(Color color) const { return m_isDimmed && color ? mixed(m_palette.canvas, color, 0.22) : color; }
    /// A length that does not fall below some pixels.
    double atLeast(double length, double pixels) const { return std::max(length, pixels / m_view.zoom); }

    void text(std::string_view content, double x, double y, double size, Color color, bool isBold = false)
    {
        if (!content.empty())
            m_list.texts.push_back({content, x, y, size, ink(color), isBold});
    }
    void box(const Rect& rect, double corner, Color fill, Color stroke = 0, double width = 1)
    {
        m_list.boxes.push_back({rect, m_view.zoom < titleZoom ? 0 : corner, ink(fill), ink(stroke), width});
    }

    /// Goes under the wires, so that it hides no arrow.
    void ring(const Rect& rect, double corner, Color color, double width)
    {
        const double reach = atLeast(width + 2, width + 1);
        m_list.frames.push_back({rect.grown(reach), corner + reach, 0, ink(color), width});
    }

    // Groups and wires, in draw.cpp
    void drawFarEdges();
    void drawWires(const Scene::Item& group);
    void drawInside(const Scene::Item& group, Color background, bool isNamed);
    void drawGap(const Scene::Item& item);
    void drawFrame(const Scene::Item& item, Color background, bool isNamed);
    void drawSpeck(const Scene::Item& item);
    // Cards, in draw_card.cpp
    Rect boxFromAfar(const Scene::Item& item) const;
    void drawCard(const Scene::Item& item, Color background);
    void drawTitle(const Card& card, const Rect& rect, Color color, Color tagColor);
    void drawLabel(std::string_view label, Color color, const Rect& rect);
    void drawSign(Mark mark, const Rect& rect, Color background);
    void drawDetails(const Card& card, const Rect& rect, Color background);

    const Scene& m_scene;
    const View& m_view;
    const Palette& m_palette;
    Rect m_area;
    DrawList m_list;
    std::vector<DrawList::Line> m_strongLines; ///< go on top of the others
    std::vector<Scene::Index> m_selectedInputs;
    bool m_isDimmed = false; ///< what is being drawn
};

} // namespace passlens::drawing
