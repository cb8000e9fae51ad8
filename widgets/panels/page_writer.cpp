#include "widgets/panels/page_writer.h"

#include "engine/support/text.h"
#include "widgets/core/theme.h"

#include <fmt/format.h>

namespace passlens {

PageWriter::PageWriter()
    : m_colors(Theme::palette())
{
}

std::string PageWriter::hex(Color color)
{
    return fmt::format("#{:06x}", color & 0xffffff);
}

std::string PageWriter::colored(std::string_view text, Color color)
{
    return fmt::format("<span style='color: {}'>{}</span>", hex(color), markupEscaped(text));
}

std::string PageWriter::code(std::string_view text)
{
    constexpr std::size_t longestValue = 600;
    return "<code>" + markupEscaped(elided(text, longestValue)) + "</code>";
}

std::string PageWriter::paragraph(std::string_view text)
{
    constexpr std::size_t longestLine = 2000;
    return joined(split(trimmed(text), '\n'), "<br>",
                  [](std::string_view line) { return markupEscaped(elided(line, longestLine)); });
}

std::string PageWriter::anchor(std::string_view address, std::string_view html, Color color)
{
    return fmt::format("<a href='{}' style='color: {}; text-decoration: none'>{}</a>", address, hex(color), html);
}

void PageWriter::block(const std::string& html)
{
    m_html += (std::exchange(m_isInTable, false) ? "</table>" : "") + html;
}

void PageWriter::title(std::string_view text, std::string_view below)
{
    block(fmt::format("<div style='font-size: large; font-weight: bold'>{}</div><div>{}</div>",
                      markupEscaped(elided(text, 200)), colored(elided(below, 200), m_colors.muted)));
}

void PageWriter::heading(std::string_view text)
{
    block(fmt::format("<p style='margin: 14px 0 3px 0'><b>{}</b></p>", markupEscaped(elided(text, 200))));
}

void PageWriter::note(std::string_view text, Color color)
{
    block("<p style='margin: 16px 0 0 0'>" + colored(text, color) + "</p>");
}

void PageWriter::row(std::string_view text, const std::string& html, int textWidth)
{
    m_html += std::exchange(m_isInTable, true) ? "" : "<table width='100%' cellspacing='0' cellpadding='2'>";
    m_html += fmt::format("<tr><td width='{}'>{}</td><td>{}</td></tr>", textWidth,
                          colored(elided(text, 40), m_colors.muted), html);
}

void PageWriter::callout(std::string_view label, std::string_view text, Color color, std::string_view moreHtml)
{
    block(fmt::format("<table width='100%' cellspacing='0' cellpadding='8' style='margin-top: 10px'><tr>"
                      "<td bgcolor='{}'><b>{}</b><br>{}{}</td></tr></table>",
                      hex(mixed(m_colors.card, color, 0.16)), markupEscaped(label), paragraph(text) + " ", moreHtml));
}

} // namespace passlens
