#pragma once

#include "engine/support/json.h"
#include "engine/support/text.h"

#include <cmath>
#include <concepts>
#include <fmt/format.h>

namespace passlens::json {

/// One value, spelled as JSON. A string always becomes a JSON string, so no caller adds quotes.
class Text {
public:
    Text(std::nullptr_t = nullptr) {}
    template <std::convertible_to<std::string_view> String>
    Text(const String& text)
        : m_text(json::quoted(text))
    {
    }
    template <std::integral Number>
    Text(Number number)
        : m_text(fmt::to_string(number))
    {
    }
    /// JSON has no numbers for inf and nan, so those are strings.
    Text(double number)
        : m_text(std::isfinite(number) ? pythonFloat(number) : json::quoted(pythonFloat(number)))
    {
    }
    template <typename T>
    Text(const std::optional<T>& value)
        : Text(value ? Text(*value) : Text())
    {
    }
    template <typename T>
    Text(const std::vector<T>& items)
        : m_text("[" + joined(items, ", ", [](const Text& item) { return item.m_text; }) + "]")
    {
    }

    /// For text that is JSON already.
    static Text verbatim(std::string_view json)
    {
        Text text;
        text.m_text = json;
        return text;
    }

    const std::string& str() const { return m_text; }

private:
    friend class Object;
    std::string m_text = "null";
};

class Object : public Text {
public:
    Object(std::initializer_list<std::pair<std::string_view, Text>> members = {})
    {
        m_text = "{}";
        for (const auto& [name, value] : members)
            add(name, value);
    }

    Object& add(std::string_view name, const Text& value)
    {
        m_text.pop_back();
        m_text.append(m_text.size() > 1 ? ", " : "")
            .append(json::quoted(name))
            .append(": ")
            .append(value.m_text)
            .append("}");
        return *this;
    }
};

/// An array of what `valueOf` gives for each item.
template <typename Range, typename ValueOf>
Text array(const Range& items, const ValueOf& valueOf)
{
    return Text::verbatim("[" + joined(items, ", ", [&](const auto& item) { return Text(valueOf(item)).str(); }) + "]");
}

} // namespace passlens::json
