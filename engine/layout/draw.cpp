#include "engine/layout/draw.h"

#include "engine/layout/placement_map.h"

namespace passlens {
namespace {

using namespace metrics;

// The zooms below which things are left out.
constexpr double smallTextZoom = 0.5;
constexpr double titleZoom = 0.3;
constexpr double outlineZoom = 0.14;
constexpr double wireZoom = 0.05;
/// A group whose members get fewer pixels each than this is one plain box.
constexpr double smallestMember = 2.5;
constexpr double cardRadius = 5;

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
    Placement placementOf(const Scene::Item& item) const
    {
        const PlacementMap* map = m_view.placements[indexOf(m_view.side)];
        return map ? map->over(item.begin, item.end) : Placement();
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

    /// Also notes what the selection reads.
    void drawFarEdges()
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
                const Curve curve{from.centerX(), from.bottom(), std::max(from.bottom(), to.y - 70), to.x + padding,
                                  to.y};
                m_strongLines.push_back({curve, m_palette.selection, 1, true, true});
            }
        }
    }

    void drawWires(const Scene::Item& group)
    {
        const Side side = m_view.side;
        for (const Scene::Wire& wire :
             std::span(m_scene.wires).subspan(group.firstWire, group.endWire - group.firstWire)) {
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

    void drawInside(const Scene::Item& group, Color background, bool isNamed)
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
    void drawGap(const Scene::Item& item)
    {
        if (!item.sharesPlace && m_view.zoom >= outlineZoom)
            m_list.frames.push_back({item.box(m_view.side), cardRadius, 0, ink(m_palette.border), 1, true});
    }

    void drawFrame(const Scene::Item& item, Color background, bool isNamed)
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
            text(name, m_scene.bounds().right() + 8 / m_view.zoom, item.rect.y + 7 / m_view.zoom,
                 textSize / m_view.zoom, m_palette.muted);
            isNamed = true;
        }
        if (isTiny)
            return drawSpeck(item);
        m_list.frames.push_back({item.rect, m_view.zoom < titleZoom ? 0 : 8.0, ink(fill), ink(stroke),
                                 item.pass || &item == m_view.selected ? 2.0 : 1.0});
        drawInside(item, fill, isNamed);
    }

    void drawSpeck(const Scene::Item& item)
    {
        Rect rect = item.box(m_view.side);
        const bool standsOut = item.mark != Mark::None || isMatch(item) || &item == m_view.selected;
        const Color partition = m_palette.of(placementOf(item));
        const double width = atLeast(rect.width, standsOut ? 6 : 2);
        rect = {rect.centerX() - width / 2, rect.y, width, atLeast(rect.height, standsOut ? 3 : 1)};
        box(rect, 0,
            &item == m_view.selected               ? m_palette.selection
            : isMatch(item)                        ? m_palette.match
            : item.mark == Mark::None && partition ? partition
                                                   : m_palette.of(item.mark));
    }

    void drawCard(const Scene::Item& item, Color background)
    {
        const Card& card = item.card(m_view.side);
        const Rect rect = item.box(m_view.side);
        const bool isPill = card.kind == Card::Kind::Chip || (card.kind == Card::Kind::Boundary && card.rows.empty());
        const double corner = isPill ? rect.height / 2 : cardRadius;
        // Inside a replacement the frame says what is new, and a wall of solid colour would be hard to read.
        const bool isLoud = item.mark != Mark::None && m_scene.items[item.parent].mark == Mark::None;
        const bool isSolid = isLoud && item.mark != Mark::Changed;
        const bool isFloat = card.kind != Card::Kind::Group && !card.tag.empty();

        if (isSelected(item))
            ring(rect, corner, m_palette.selection, 2);
        else if (isMatch(item))
            ring(rect, corner, m_palette.match, 4);
        else if (isLoud && item.pass)
            ring(rect, corner, mixed(background, m_palette.accent(*item.pass), 0.55), 2);

        const Color outline = item.mark != Mark::None ? m_palette.of(item.mark)
                              : isFloat               ? m_palette.warning
                                                      : m_palette.border;
        Color header = card.kind == Card::Kind::Chip ? m_palette.card : m_palette.header;
        const auto [badge, badgeColor] = badgeOf(item);
        if (isSolid)
            header = outline;
        else if (badgeColor)
            header = mixed(m_palette.card, badgeColor, 0.4);
        else if (item.mark != Mark::None || isFloat)
            header = mixed(m_palette.card, outline, 0.2);
        else if (card.kind <= Card::Kind::Normalization)
            header = mixed(m_palette.card, m_palette.kinds[indexOf(card.kind)], 0.28);
        else if (card.kind == Card::Kind::Shape)
            header = m_palette.card;
        else if (card.kind == Card::Kind::Group)
            header = mixed(m_palette.card, m_palette.frame, 0.2);

        if (item.group && m_view.zoom >= titleZoom) // a second sheet behind: there is more inside
            box({rect.x + 3, rect.y + 3, rect.width, rect.height}, corner, m_palette.header, outline);
        box(rect, corner, header, m_view.zoom >= titleZoom || header == m_palette.card ? outline : 0);
        if (m_view.zoom < titleZoom)
            return;
        if (!card.rows.empty()) { // two plain fills that stay clear of the round corners
            const Rect body =
                Rect{rect.x, rect.y + headerHeight, rect.width, rect.height - headerHeight}.grown(-atLeast(1.01, 1.01));
            box({body.x, body.y, body.width, body.height - 2}, 0, m_palette.card);
            box({body.x + 2, body.bottom() - 2, body.width - 4, 2}, 0, m_palette.card);
        }
        drawTitle(card, rect, isSolid ? m_palette.canvas : m_palette.text, isSolid ? m_palette.canvas : outline);
        if (isLoud)
            drawSign(item.mark, rect, background);
        if (badgeColor)
            drawBadge(badge, badgeColor, rect);
        if (m_view.zoom >= smallTextZoom)
            drawDetails(card, rect, background);
    }

    void drawTitle(const Card& card, const Rect& rect, Color color, Color tagColor)
    {
        const bool isChip = card.kind == Card::Kind::Chip;
        const double size = isChip ? textSize : titleSize;
        const double y = rect.y + std::min(rect.height, headerHeight) / 2;
        const bool isCentered = card.rows.empty() && card.tag.empty();
        text(card.title, isCentered ? rect.centerX() - textWidth(card.title, size) / 2 : rect.x + padding, y, size,
             isChip ? m_palette.muted : color, !isChip);
        if (m_view.zoom >= smallTextZoom)
            text(card.tag, rect.right() - padding - textWidth(card.tag), y, textSize, tagColor, true);
    }

    /// A target's partition, or else what a recorded pass says. The text tells the same without the colour.
    std::pair<std::string_view, Color> badgeOf(const Scene::Item& item)
    {
        const Placement placement = placementOf(item);
        if (const Color color = m_palette.of(placement))
            return {m_view.zoom < titleZoom ? std::string_view() : m_list.labels->emplace_back(placement.text()),
                    color};
        if (item.badge && m_view.side == Side::After)
            return {item.badge->text, m_palette.of(*item.badge)};
        return {};
    }

    void drawBadge(std::string_view label, Color color, const Rect& rect)
    {
        const double width = textWidth(label) + 10;
        const Rect pill{rect.right() - width + 12, rect.y - 11, width, 15};
        box(pill, 7.5, mixed(m_palette.card, color, 0.25), color);
        text(label, pill.x + 5, pill.y + 7.5, textSize, m_palette.text, true);
    }

    void drawSign(Mark mark, const Rect& rect, Color background)
    {
        constexpr double size = 16;
        const Rect badge{rect.x - size / 2 - 1, rect.y - size / 2 + 2, size, size};
        box(badge, size / 2, background, m_palette.of(mark), 1.5);
        text(signOf(mark), badge.centerX() - textWidth("+", 14) / 2, badge.y + size / 2 - 0.5, 14, m_palette.of(mark),
             true);
    }

    void drawDetails(const Card& card, const Rect& rect, Color background)
    {
        double y = rect.y + headerHeight + 3 + rowHeight / 2;
        for (const Card::Row& row : card.rows) {
            const bool isFar = row.kind == Card::Row::Kind::FarInput;
            const bool isNote = row.kind == Card::Row::Kind::Note;
            text(row.name, rect.x + padding, y, textSize, isFar ? m_palette.text : m_palette.muted,
                 row.kind == Card::Row::Kind::Weight);
            text(row.value, rect.right() - padding - textWidth(row.value), y, textSize,
                 isNote  ? m_palette.changed
                 : isFar ? m_palette.muted
                         : m_palette.text,
                 isNote);
            y += rowHeight;
        }
        if (!card.hasLabel())
            return;
        const double nameWidth = card.labelName.empty() ? 0 : textWidth(card.labelName) + textWidth(" ");
        const double left = rect.centerX() - (nameWidth + textWidth(card.labelType)) / 2;
        y = rect.bottom() + labelHeight - 7.5;
        m_list.boxes.push_back({{rect.centerX() - 3, y - 7, 6, 14}, 0, background}); // breaks the wire
        text(card.labelName, left, y, textSize, m_palette.muted);
        text(card.labelType, left + nameWidth, y, textSize, m_palette.text);
    }

    const Scene& m_scene;
    const View& m_view;
    const Palette& m_palette;
    Rect m_area;
    DrawList m_list;
    std::vector<DrawList::Line> m_strongLines; ///< go on top of the others
    std::vector<Scene::Index> m_selectedInputs;
    bool m_isDimmed = false; ///< what is being drawn
};

} // namespace

DrawList draw(const Scene& scene, const View& view)
{
    return Drawer(scene, view).run();
}

} // namespace passlens
