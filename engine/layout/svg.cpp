#include "engine/layout/picture.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {
namespace {

std::string paint(Color color)
{
    return color == 0 ? "none" : fmt::format("#{:06x}", color & 0xffffff);
}

std::string stroke(Color color, double width, bool isDashed)
{
    if (color == 0)
        return {};
    return fmt::format(R"( stroke="{}" stroke-width="{}"{})", paint(color), width,
                       isDashed ? R"( stroke-dasharray="4 3")" : "");
}

std::string position(const Rect& rect)
{
    return fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", rect.x, rect.y, rect.width,
                       rect.height);
}

void writeBoxes(std::string& svg, const std::vector<DrawList::Box>& boxes)
{
    for (const DrawList::Box& box : boxes)
        svg += fmt::format("<rect {} rx=\"{}\" fill=\"{}\"{}/>\n", position(box.rect), box.radius, paint(box.fill),
                           stroke(box.stroke, box.strokeWidth, box.isDashed));
}

void writeLine(std::string& svg, const DrawList::Line& line)
{
    const auto [x0, y0, bend, x1, tip] = line.curve;
    const double y1 = tip - (line.hasArrow ? DrawList::arrowLength : 0);
    svg += fmt::format(
        "<path d=\"M{0:.1f} {1:.1f}V{2:.1f}C{0:.1f} {3:.1f} {4:.1f} {3:.1f} {4:.1f} {5:.1f}\" fill=\"none\"{6}/>\n", x0,
        y0, bend, (bend + y1) / 2, x1, y1, stroke(line.color, line.width, line.isDashed));
    if (line.hasArrow)
        svg += fmt::format("<path d=\"M{:.1f} {:.1f}l{} {}h{}z\" fill=\"{}\"/>\n", x1, tip, DrawList::arrowHalfWidth,
                           -DrawList::arrowLength, -2 * DrawList::arrowHalfWidth, paint(line.color));
}

void writeList(std::string& svg, const DrawList& list)
{
    writeBoxes(svg, list.frames);
    for (const DrawList::Line& line : list.lines)
        writeLine(svg, line);
    writeBoxes(svg, list.boxes);
    for (const DrawList::Text& text : list.texts)
        svg += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" font-size=\"{:.1f}\" fill=\"{}\"{}>{}</text>\n", text.x,
                           text.y + 0.35 * text.size, text.size, paint(text.color),
                           text.isBold ? R"( font-weight="bold")" : "", markupEscaped(text.text));
}

} // namespace

std::string toSvg(const Picture& picture)
{
    std::string svg = fmt::format("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
                                  "viewBox=\"0 0 {0:.0f} {1:.0f}\" "
                                  "font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n"
                                  "<rect width=\"100%\" height=\"100%\" fill=\"{2}\"/>\n",
                                  picture.width, picture.height, paint(picture.background));
    for (const auto& [place, area, list] : picture.panels) {
        svg += fmt::format("<svg {} viewBox=\"{:.1f} {:.1f} {:.1f} {:.1f}\">\n", position(place), area.x, area.y,
                           area.width, area.height);
        writeList(svg, list);
        svg += "</svg>\n";
    }
    writeList(svg, picture.captions);
    return svg + "</svg>\n";
}

} // namespace passlens
