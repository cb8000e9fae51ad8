#include "widgets/graph/list_painter.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QGlyphRun>
#include <QPainter>
#include <QPainterPath>

#include <cmath>

namespace passlens {

/// One call of paint(): from scene units to snapped pixels.
struct ListPainter::Frame {
    QPainter& painter;
    Rect area;
    double zoom;
    double ratio = painter.device()->devicePixelRatio();
    QRectF clip = QRectF(0, 0, area.width* zoom, area.height* zoom).adjusted(-24, -24, 24, 24);

    double snapped(double pixels) const { return std::round(pixels * ratio) / ratio; }
    double x(double scene) const { return snapped((scene - area.x) * zoom); }
    double y(double scene) const { return snapped((scene - area.y) * zoom); }
    double thickness(double width) const { return snapped(width * std::clamp(zoom, 1.0, 1.5)); }

    void fill(const QRectF& rect, Color color) const
    {
        painter.setRenderHint(QPainter::Antialiasing, false);
        painter.fillRect(rect, QColor(color));
    }

    void usePen(Color color, double width, bool isDashed) const
    {
        painter.setRenderHint(QPainter::Antialiasing);
        QPen pen(QColor(color), width, Qt::SolidLine, Qt::FlatCap);
        if (isDashed)
            pen.setDashPattern({4, 3});
        painter.setPen(color ? pen : Qt::NoPen);
    }

    void paintBox(const DrawList::Box& box, bool isFrame) const
    {
        const QPointF corner(x(box.rect.x), y(box.rect.y));
        const QSizeF size(x(box.rect.right()) - corner.x(), y(box.rect.bottom()) - corner.y());
        const QRectF rect = QRectF(corner, size.expandedTo({1, 1})) & clip;
        const double radius = box.radius * zoom;
        const double width = box.stroke ? thickness(box.strokeWidth) : 0;
        if (rect.isEmpty())
            return;
        if (radius < 2.5 && box.fill) {
            if (box.stroke)
                fill(rect, box.stroke);
            return fill(rect.adjusted(width, width, -width, -width), box.fill);
        }
        if (isFrame && box.fill) { // too large to antialias. Its outline hides the steps at the corners.
            const double cut = snapped(radius / 2);
            fill(rect.adjusted(0, cut, 0, -cut), box.fill);
            fill({rect.left() + cut, rect.top(), rect.width() - 2 * cut, cut}, box.fill);
            fill({rect.left() + cut, rect.bottom() - cut, rect.width() - 2 * cut, cut}, box.fill);
        }
        usePen(box.stroke, width, box.isDashed);
        painter.setBrush(box.fill && !isFrame ? QBrush(QColor(box.fill)) : QBrush());
        painter.drawRoundedRect(rect.adjusted(width / 2, width / 2, -width / 2, -width / 2), radius, radius);
    }

    void paintLine(const DrawList::Line& line) const
    {
        const double width = thickness(line.width);
        const double shift = width / 2 - snapped(width / 2); // onto the middle of a pixel
        const double x0 = x(line.curve.x0) + shift;
        const double x1 = x(line.curve.x1) + shift;
        const double tip = y(line.curve.y1);
        const double end = tip - (line.hasArrow ? DrawList::arrowLength * zoom - 1 : 0);
        const double top = std::max(y(line.curve.y0), clip.top());
        const double bend = x0 == x1 ? end : std::min(y(line.curve.bend), end);
        const double bottom = std::min(bend, clip.bottom());

        if (top < bottom && line.isDashed) {
            usePen(line.color, width, true);
            painter.drawLine(QPointF(x0, top), QPointF(x0, bottom));
        } else if (top < bottom) {
            fill({x0 - width / 2, top, width, snapped(bottom) - top}, line.color);
        }
        if (bend > clip.bottom() || tip < clip.top())
            return;
        if (x0 != x1) {
            QPainterPath path({x0, bend});
            path.cubicTo(x0, (bend + end) / 2, x1, (bend + end) / 2, x1, end);
            usePen(line.color, width, line.isDashed);
            painter.setBrush(Qt::NoBrush);
            painter.drawPath(path);
        }
        if (line.hasArrow) {
            const double half = DrawList::arrowHalfWidth * zoom + (width - 1) / 2;
            const QPointF points[] = {{x1, tip}, {x1 - half, end - 1}, {x1 + half, end - 1}};
            usePen(0, 0, false);
            painter.setBrush(QColor(line.color));
            painter.drawConvexPolygon(points, 3);
        }
    }
};

void ListPainter::paint(QPainter& painter, const DrawList& list, const Rect& area, double zoom)
{
    const Frame frame{painter, area, zoom};
    for (const DrawList::Box& box : list.frames)
        frame.paintBox(box, true);
    for (const DrawList::Line& line : list.lines)
        frame.paintLine(line);
    for (const DrawList::Box& box : list.boxes)
        frame.paintBox(box, false);
    for (const DrawList::Text& text : list.texts)
        paintText(frame, text);
}

void ListPainter::paintText(const Frame& frame, const DrawList::Text& text)
{
    const double size = text.size * frame.zoom;
    const QPointF origin((text.x - frame.area.x) * frame.zoom, frame.y(text.y + 0.36 * text.size));
    if (origin.y() < frame.clip.top() || origin.y() > frame.clip.bottom() + size || origin.x() > frame.clip.right())
        return;
    frame.painter.setPen(QColor(text.color));

    const QString string = toQt(text.text);
    const QRawFont& raw = font(size, text.isBold);
    const QList<quint32> glyphs = raw.glyphIndexesForString(string);
    const auto needsShaping = [](QChar letter) {
        return letter.unicode() >= 0x300 && !letter.isSymbol() && !letter.isPunct();
    };
    if (glyphs.isEmpty() || glyphs.contains(0) || std::ranges::any_of(string, needsShaping)) {
        QFont shaped = Theme::monospace();
        shaped.setPixelSize(std::max(1, static_cast<int>(size)));
        shaped.setBold(text.isBold);
        frame.painter.setFont(shaped);
        return frame.painter.drawText(origin, string);
    }
    QList<QPointF> positions(glyphs.size());
    for (qsizetype i = 0; i < positions.size(); ++i)
        positions[i].setX(i * metrics::characterWidth * size);
    QGlyphRun run;
    run.setRawFont(raw);
    run.setGlyphIndexes(glyphs);
    run.setPositions(positions);
    frame.painter.drawGlyphRun(origin, run);
}

const QRawFont& ListPainter::font(double pixelSize, bool isBold)
{
    const int halves = std::max(2, static_cast<int>(2 * pixelSize + 0.25));
    QRawFont& sized = m_fonts[{halves, isBold}];
    if (!sized.isValid()) {
        QRawFont& base = m_fonts[{0, isBold}];
        if (!base.isValid()) {
            QFont wanted = Theme::monospace();
            wanted.setBold(isBold);
            wanted.setHintingPreference(QFont::PreferVerticalHinting);
            wanted.setStyleStrategy(QFont::NoSubpixelAntialias);
            base = QRawFont::fromFont(wanted);
        }
        sized = base;
        sized.setPixelSize(halves / 2.0);
    }
    return sized;
}

} // namespace passlens
