#pragma once

#include "engine/support/json.h"
#include "engine/support/text.h"

namespace passlens::json {

/// Builds the text of an object, member by member. Values are given as JSON text.
class Object {
public:
    Object() = default;
    Object(std::string_view name, std::string_view value) { add(name, value); }

    Object& add(std::string_view name, std::string_view value)
    {
        m_text.pop_back();
        if (const std::size_t needed = m_text.size() + name.size() + value.size() + 8; needed > m_text.capacity())
            m_text.reserve(2 * needed);
        m_text.append(m_text.size() > 1 ? ", " : "").append(quoted(name)).append(": ").append(value).append("}");
        return *this;
    }
    Object& addString(std::string_view name, std::string_view text) { return add(name, quoted(text)); }
    Object& addNumber(std::string_view name, std::int64_t number) { return add(name, std::to_string(number)); }
    Object& addBool(std::string_view name, bool flag) { return add(name, flag ? "true" : "false"); }

    const std::string& text() const { return m_text; }

private:
    std::string m_text = "{}";
};

/// The text of an array of what `itemText` gives for each item.
template <typename Range, typename Text>
std::string array(const Range& items, const Text& itemText)
{
    return "[" + joined(items, ", ", itemText) + "]";
}

} // namespace passlens::json
