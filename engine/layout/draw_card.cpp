#include "engine/layout/drawer.h"

namespace passlens::drawing {
namespace {

constexpr double farTitlePixels = 11;

/// An operator goes without its overload.
std::string_view titleFromAfar(const Card& card)
{
    return std::string_view(card.title)
        .substr(0, card.kind <= Card::Kind::Other ? card.title.find('.') : card.title.size());
}

} // namespace

/// No label is drawn from afar, so the box takes as much of the label's room as its title needs.
Rect Drawer::boxFromAfar(const Scene::Item& item) const
{
    const Card& card = item.card(m_view.side);
    const Rect own = item.box(m_view.side);
    const double wanted = textWidth(titleFromAfar(card), atLeast(titleSize, farTitlePixels)) + 2 * padding;
    const double width = std::max(own.width, std::min(wanted, card.span));
    return {own.centerX() - width / 2, own.y, width,
            own.height + (card.rows.empty() && card.hasLabel() ? labelHeight / 2 : 0)};
}

void Drawer::drawCard(const Scene::Item& item, Color background)
{
    const Card& card = item.card(m_view.side);
    const Rect rect =
        m_view.zoom < smallTextZoom && m_view.zoom >= titleZoom ? boxFromAfar(item) : item.box(m_view.side);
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
    const Color tint = lensColor(item);
    if (isSolid)
        header = outline;
    else if (tint)
        header = mixed(m_palette.card, tint, 0.4);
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
    if (!card.rows.empty() && m_view.zoom >= smallTextZoom) { // two plain fills that stay clear of the round corners
        const Rect body =
            Rect{rect.x, rect.y + headerHeight, rect.width, rect.height - headerHeight}.grown(-atLeast(1.01, 1.01));
        box({body.x, body.y, body.width, body.height - 2}, 0, m_palette.card);
        box({body.x + 2, body.bottom() - 2, body.width - 4, 2}, 0, m_palette.card);
    }
    const bool isQuiet = card.kind == Card::Kind::Chip && !tint;
    drawTitle(card, rect,
              isSolid   ? m_palette.canvas
              : isQuiet ? m_palette.muted
                        : m_palette.text,
              isSolid ? m_palette.canvas : outline);
    if (isLoud)
        drawSign(item.mark, rect, background);
    if (m_view.zoom < smallTextZoom)
        return;
    if (tint && (card.kind != Card::Kind::Chip || !m_view.lenses[indexOf(m_view.side)]->isDelegated(item.begin)))
        drawLabel(m_list.labels->emplace_back(m_view.lenses[indexOf(m_view.side)]->label(item.begin, item.end)), tint,
                  rect);
    drawDetails(card, rect, background);
}

void Drawer::drawTitle(const Card& card, const Rect& rect, Color color, Color tagColor)
{
    const bool isChip = card.kind == Card::Kind::Chip;
    // From afar there are no rows, and the title takes all the room that the box has.
    const bool isAlone = m_view.zoom < smallTextZoom && !isChip;
    const std::string_view title = isAlone ? titleFromAfar(card) : card.title;
    const double fitting = titleSize * (rect.width - 6) / std::max(textWidth(title, titleSize), 1.0);
    const double size = isChip    ? textSize
                        : isAlone ? std::min({atLeast(titleSize, farTitlePixels), fitting, rect.height - 2})
                                  : titleSize;
    const double y = rect.y + (isAlone ? rect.height : std::min(rect.height, headerHeight)) / 2;
    const bool isCentered = isAlone || (card.rows.empty() && card.tag.empty());
    text(title, isCentered ? rect.centerX() - textWidth(title, size) / 2 : rect.x + padding, y, size, color, !isChip);
    if (m_view.zoom >= smallTextZoom)
        text(card.tag, rect.right() - padding - textWidth(card.tag), y, textSize, tagColor, true);
}

void Drawer::drawLabel(std::string_view label, Color color, const Rect& rect)
{
    const double width = textWidth(label) + 10;
    // A wide one sticks out to the right, and leaves the arrow in the middle free.
    const Rect pill{std::max(rect.right() - width + 12, rect.centerX() + 10), rect.y - 11, width, 15};
    box(pill, 7.5, mixed(m_palette.card, color, 0.25), color);
    text(label, pill.x + 5, pill.y + 7.5, textSize, m_palette.text, true);
}

void Drawer::drawSign(Mark mark, const Rect& rect, Color background)
{
    constexpr double size = 16;
    const Rect badge{rect.x - size / 2 - 1, rect.y - size / 2 + 2, size, size};
    box(badge, size / 2, background, m_palette.of(mark), 1.5);
    text(signOf(mark), badge.centerX() - textWidth("+", 14) / 2, badge.y + size / 2 - 0.5, 14, m_palette.of(mark),
         true);
}

void Drawer::drawDetails(const Card& card, const Rect& rect, Color background)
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

} // namespace passlens::drawing
