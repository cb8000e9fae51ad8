#pragma once

#include "engine/layout/palette.h"

#include <string>
#include <string_view>

namespace passlens {

/// Puts the inspector's HTML together. Functions that take `text` escape it; `html` is markup already.
class PageWriter {
public:
    PageWriter();

    std::string html() const { return m_html + (m_isInTable ? "</table>" : ""); }
    const Palette& colors() const { return m_colors; }

    static std::string hex(Color color);
    static std::string colored(std::string_view text, Color color);
    static std::string code(std::string_view text);
    /// With its line breaks.
    static std::string paragraph(std::string_view text);
    static std::string anchor(std::string_view address, std::string_view html, Color color);

    void block(const std::string& html);
    void title(std::string_view text, std::string_view below);
    void heading(std::string_view text);
    void note(std::string_view text, Color color);
    void row(std::string_view text, const std::string& html, int textWidth = 84);
    void callout(std::string_view label, std::string_view text, Color color, std::string_view moreHtml = {});

private:
    const Palette& m_colors;
    std::string m_html;
    bool m_isInTable = false;
};

} // namespace passlens
