#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace passlens {

/// The pieces between separators, empty ones included. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
/// Changes ASCII letters only.
std::string lowerCase(std::string_view text);
/// What follows the last `separator`, or all of `text`.
std::string_view lastPart(std::string_view text, char separator);

/// The number of UTF-8 characters.
std::size_t characterCount(std::string_view text);
/// One line of at most `limit` characters: control characters become spaces, and an ellipsis marks a cut.
std::string elided(std::string_view text, std::size_t limit);
/// Safe as text or as an attribute's value in XML and HTML.
std::string markupEscaped(std::string_view text);

/// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);
/// As Python's repr() writes a float: 1.0, 1e-05, -inf.
std::string pythonFloat(double value);

/// What `text` gives for each item, with `separator` between.
template <typename Range, typename Text>
std::string joined(const Range& items, std::string_view separator, const Text& text)
{
    std::string result;
    bool first = true;
    for (const auto& item : items) {
        result += first ? std::string_view() : separator;
        result += text(item);
        first = false;
    }
    return result;
}

template <typename Range>
std::string joined(const Range& items, std::string_view separator = ", ")
{
    return joined(items, separator, [](std::string_view item) { return item; });
}

} // namespace passlens
