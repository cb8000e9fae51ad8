#include "engine/layout/drawer.h"

namespace passlens {
namespace drawing {

/// Also notes what the selection reads.
void Drawer::drawFarEdges()
{
    const auto selected = static_cast<Scene::Index>(m_view.selected - m_scene.items.data());
    for (const Scene::Edge& edge : m_scene.edges) {
        if ((edge.from != selected && edge.to != selected) || !edge.sides.has(m_view.side))
            continue;
        const Rect from = m_scene.items[edge.from].box(m_view.side);
        const Rect to = m_scene.items[edge.to].box(m_view.side);
        if (edge.to == selected)
            m_selectedInputs.push_back(edge.from);
        // Of a hub's many edges, those that only pass through the view would hide everything else.
        if (edge.isFar && (edge.to == selected || to.intersects(m_area) || m_strongLines.empty())) {
            const Curve curve{from.centerX(), from.bottom(), std::max(from.bottom(), to.y - 70), to.x + padding, to.y};
            m_strongLines.push_back({curve, m_palette.selection, 1, true, true});
        }
    }
}

void Drawer::drawWires(const Scene::Item& group)
{
    const Side side = m_view.side;
    for (const Scene::Wire& wire : std::span(m_scene.wires).subspan(group.firstWire, group.endWire - group.firstWire)) {
        if (!wire.sides.has(side) || !wire.curve.bounds().intersects(m_area))
            continue;
        const Scene::Item& source = m_scene.items[wire.source];
        const Scene::Item* selected = m_view.selected;
        const bool isLit = &source == selected
                           || (std::ranges::find(m_selectedInputs, wire.source) != m_selectedInputs.end()
                               && wire.firstReader <= selected->begin && selected->begin <= wire.lastReader);
        m_isDimmed = isDimmed(source.begin, source.end) || isDimmed(wire.firstReader, wire.lastReader + 1);
        const Color color = !wire.sides.isBoth() ? m_palette.of(side == Side::After ? Mark::Added : Mark::Removed)
                            : isLit              ? m_palette.selection
                                                 : m_palette.edge;
        const bool isStrong = (isLit || !wire.sides.isBoth()) && m_view.zoom >= titleZoom;
        (isStrong ? m_strongLines : m_list.lines)
            .push_back(
                {wire.curve, ink(color), isLit && isStrong ? 2.0 : 1.0, wire.hasArrow && m_view.zoom >= titleZoom});
    }
}

void Drawer::drawInside(const Scene::Item& group, Color background, bool isNamed)
{
    if (m_view.zoom >= wireZoom)
        drawWires(group);
    for (const Scene::Index child : group.children) {
        const Scene::Item& item = m_scene.items[child];
        if (!item.rect.intersects(m_area))
            continue;
        m_isDimmed = isDimmed(item.begin, item.end);
        if (!item.sides.has(m_view.side))
            drawGap(item);
        else if (item.isOpen)
            drawFrame(item, background, isNamed);
        else if (m_view.zoom < outlineZoom)
            drawSpeck(item);
        else
            drawCard(item, background);
    }
}

/// Where the other side has something and this one has nothing.
void Drawer::drawGap(const Scene::Item& item)
{
    if (!item.sharesPlace && m_view.zoom >= outlineZoom)
        m_list.frames.push_back({item.box(m_view.side), cardRadius, 0, ink(m_palette.border), 1, true});
}

void Drawer::drawFrame(const Scene::Item& item, Color background, bool isNamed)
{
    const Card& card = item.card(m_view.side);
    const Color tint = item.pass ? m_palette.accent(*item.pass) : m_palette.frame;
    // Frames inside one another take turns between two shades, so that depth does not end in grey.
    const Color shade = mixed(m_palette.canvas, tint, item.pass ? 0.09 : 0.07);
    const Color fill = background == shade ? mixed(m_palette.canvas, tint, 0.02) : shade;
    const Color stroke = &item == m_view.selected ? m_palette.selection : item.pass ? tint : mixed(fill, tint, 0.3);
    const double pixels = item.rect.height * m_view.zoom;
    const bool isTiny = pixels < smallestMember * item.children.size() && m_view.zoom < outlineZoom;

    if (m_view.zoom >= titleZoom) {
        const double y = item.rect.y + headerHeight / 2;
        const double titleWidth = textWidth(card.title, titleSize);
        // The title slides along to stay in view.
        const double x =
            std::clamp(m_view.area.x, item.rect.x, std::max(item.rect.x, item.rect.right() - card.width)) + padding;
        box({x - 4, y - 8, titleWidth + 8, 16}, 0, fill); // hides the wires behind the title
        text(card.title, x, y, titleSize, item.pass ? m_palette.text : m_palette.muted, true);
        if (m_view.zoom >= smallTextZoom && !card.tag.empty()) {
            box({x + titleWidth + padding - 4, y - 8, textWidth(card.tag) + 8, 16}, 0, fill);
            text(card.tag, x + titleWidth + padding, y, textSize, m_palette.muted);
        }
    } else if (!isNamed && pixels >= 14 && pixels < 400) {
        // From afar, the outermost groups that fit on the screen are named beside their frames.
        const std::string_view name = std::string_view(card.title).substr(card.title.find(' ') + 1);
        text(name, m_scene.bounds().right() + 8 / m_view.zoom, item.rect.y + 7 / m_view.zoom, textSize / m_view.zoom,
             m_palette.muted);
        isNamed = true;
    }
    if (isTiny)
        return drawSpeck(item);
    m_list.frames.push_back({item.rect, m_view.zoom < titleZoom ? 0 : 8.0, ink(fill), ink(stroke),
                             item.pass || &item == m_view.selected ? 2.0 : 1.0});
    drawInside(item, fill, isNamed);
}

void Drawer::drawSpeck(const Scene::Item& item)
{
    Rect rect = item.box(m_view.side);
    const bool standsOut = item.mark != Mark::None || isMatch(item) || &item == m_view.selected;
    const Color tint = lensColor(item);
    const double width = atLeast(rect.width, standsOut ? 6 : 2);
    rect = {rect.centerX() - width / 2, rect.y, width, atLeast(rect.height, standsOut ? 3 : 1)};
    box(rect, 0,
        &item == m_view.selected          ? m_palette.selection
        : isMatch(item)                   ? m_palette.match
        : item.mark == Mark::None && tint ? tint
                                          : m_palette.of(item.mark));
}

} // namespace drawing

DrawList draw(const Scene& scene, const View& view)
{
    return drawing::Drawer(scene, view).run();
}

} // namespace passlens
