#include "engine/support/text.h"

#include "engine/support/json.h"

#include <fmt/format.h>
#include <span>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace passlens {
namespace {

bool startsCharacter(char byte)
{
    return (byte & 0xc0) != 0x80;
}

bool isControl(char byte)
{
    return static_cast<unsigned char>(byte) < ' ';
}

} // namespace

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> pieces;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::string_view trimmed(std::string_view text)
{
    const auto isBlank = [](char byte) { return byte == ' ' || isControl(byte); };
    while (!text.empty() && isBlank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isBlank(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string lowerCase(std::string_view text)
{
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z')
            letter += 'a' - 'A';
    }
    return result;
}

std::string_view lastPart(std::string_view text, char separator)
{
    return text.substr(text.rfind(separator) + 1);
}

std::size_t characterCount(std::string_view text)
{
    return std::ranges::count_if(text, startsCharacter);
}

std::string withoutControls(std::string text)
{
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '\xc2' && (text[i + 1] & 0xe0) == 0x80) // U+0080 to U+009F, which terminals obey too
            text[i + 1] = '\xa0';
        else if (text[i] != '\n' && (isControl(text[i]) || text[i] == '\x7f'))
            text[i] = ' ';
    }
    return text;
}

std::string elided(std::string_view text, std::size_t limit)
{
    const bool cut = text.size() > limit && characterCount(text) > limit;
    std::size_t length = cut ? 0 : text.size();
    for (std::size_t count = 0; cut && !(startsCharacter(text[length]) && ++count >= limit);)
        ++length;
    std::string result = withoutControls(std::string(text.substr(0, length)));
    std::ranges::replace(result, '\n', ' ');
    return cut ? result + "…" : result;
}

std::string asUtf8(std::string text)
{
    if (!json::isUtf8(text))
        std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80; }, '?');
    return text;
}

std::string asXmlCharacters(std::string text)
{
    for (const std::string_view forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
        for (std::size_t at = text.find(forbidden); at != std::string::npos; at = text.find(forbidden, at))
            text[at + 2] = '\xbd'; // the replacement character
    }
    return asUtf8(std::move(text));
}

std::string markupEscaped(std::string_view text)
{
    std::string result;
    for (const char byte : text) {
        if (std::string_view("<>&\"'").find(byte) != std::string_view::npos)
            result += fmt::format("&#{};", int{byte});
        else
            result += isControl(byte) && byte != '\n' ? ' ' : byte;
    }
    return asXmlCharacters(std::move(result));
}

std::string counted(std::size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& items, std::size_t most)
{
    if (items.size() < 2)
        return joined(items);
    const std::size_t named = items.size() <= most ? items.size() - 1 : most - 1;
    return fmt::format("{} and {}", joined(std::span(items).first(named)),
                       items.size() <= most ? items.back() : fmt::format("{} more", items.size() - named));
}

std::string percentText(double share)
{
    return share > 0 && share < 0.0005 ? "under 0.1%" : fmt::format("{:.{}f}%", 100 * share, share < 0.0095 ? 1 : 0);
}

std::string sizeText(std::uint64_t bytes)
{
    for (const auto& [shift, unit] : {std::pair(30, "GiB"), {20, "MiB"}, {10, "KiB"}}) {
        if (bytes >> shift)
            return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (1 << shift), unit);
    }
    return counted(bytes, "byte");
}

std::optional<double> doubleIn(std::string_view text)
{
    if (text.empty() || text.front() == '+'
        || text.find_first_not_of("0123456789+-.eEinfatyINFATY") != std::string_view::npos)
        return std::nullopt;
    std::string local(text);
    if (const std::size_t point = local.find('.'); point != std::string::npos) {
        // strtod wants the decimal mark of the user's locale, which Qt switches on.
        std::array<char, 16> half{};
        const int length = std::snprintf(half.data(), half.size(), "%.1f", 0.5);
        local.replace(point, 1, half.data() + 1, length - 2);
    }
    char* end = nullptr;
    errno = 0;
    const double value = std::strtod(local.c_str(), &end);
    const bool fits = errno != ERANGE || (value != 0 && !std::isinf(value));
    return fits && *end == 0 ? std::optional(value) : std::nullopt;
}

std::string pythonFloat(double value)
{
    if (std::isnan(value))
        return "nan";
    // fmt picks the same digits as Python, and switches to an exponent at the same sizes.
    std::string text = fmt::format("{}", value);
    return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

} // namespace passlens
