#pragma once

#include "engine/support/json.h"

#include <algorithm>

namespace passlens {

/// `text` if it is UTF-8, and otherwise with a question mark for each byte outside ASCII. Logs and the names of files
/// come in any encoding, and one stray byte makes a parser refuse a whole JSON or SVG file.
inline std::string asUtf8(std::string text)
{
    if (!json::isUtf8(text))
        std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80; }, '?');
    return text;
}

/// Likewise, and without the two characters that XML forbids even as entities.
inline std::string asXmlCharacters(std::string text)
{
    for (const std::string_view forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
        for (std::size_t at = text.find(forbidden); at != std::string::npos; at = text.find(forbidden, at))
            text[at + 2] = '\xbd'; // the replacement character
    }
    return asUtf8(std::move(text));
}

} // namespace passlens
