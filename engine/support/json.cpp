#include "engine/support/json.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

namespace passlens::json {
namespace {

template <typename T>
T expect(std::optional<T> result, const Value& place, std::string_view wanted)
{
    if (!result)
        place.fail(fmt::format("should be {}, not {}", wanted, elided(place.raw(), 40)));
    return std::move(*result);
}

} // namespace

std::string_view Value::rawKey() const
{
    const std::uint32_t offset = m_document->m_entries[m_index].key;
    if (offset == 0)
        return {};
    const char* start = m_document->m_text.data() + offset;
    const char* stop = start;
    while (*stop != '"')
        stop += *stop == '\\' ? 2 : 1;
    return {start, stop};
}

std::string Value::key() const
{
    const std::string_view name = rawKey();
    return name.empty() ? std::string() : expect(unquoted({name.data() - 1, name.size() + 2}), *this, "well named");
}

bool Value::boolean() const
{
    return expect(raw() == "true" || raw() == "false" ? std::optional(raw() == "true") : std::nullopt, *this,
                  "true or false");
}

std::int64_t Value::integer() const
{
    return expect(numberIn<std::int64_t>(raw()), *this, "a 64-bit integer");
}

double Value::number() const
{
    return expect(numberIn<double>(isString() ? raw().substr(1, raw().size() - 2) : raw()), *this, "a number");
}

std::string Value::string() const
{
    return expect(isString() ? unquoted(raw()) : std::nullopt, *this, "a string");
}

Value Value::array() const
{
    return raw().front() == '[' ? *this : expect<Value>({}, *this, "a list");
}

Value Value::object() const
{
    return isObject() ? *this : expect<Value>({}, *this, "an object");
}

std::optional<Value> Value::find(std::string_view name) const
{
    const std::string_view text = m_document->m_text;
    for (const Value member : object()) {
        const std::string_view rest = text.substr(m_document->m_entries[member.m_index].key);
        if (rest.size() > name.size() && rest[name.size()] == '"' && rest.starts_with(name))
            return member.isNull() ? std::nullopt : std::optional(member);
    }
    return std::nullopt;
}

Value Value::operator[](std::string_view name) const
{
    const std::optional<Value> member = find(name);
    if (!member)
        fail(fmt::format("has no field \"{}\"", name));
    return *member;
}

Value Value::arm() const
{
    for (const Value member : object()) {
        if (!member.isNull())
            return member;
    }
    fail("has no field set");
}

std::size_t Value::size() const
{
    std::size_t count = 0;
    for (Value item = begin(); item != end(); ++item)
        ++count;
    return count;
}

void Value::fail(std::string_view problem) const
{
    std::string path;
    for (Value outer = m_document->root(); outer != *this;) {
        Value inner = outer.begin();
        std::size_t position = 0;
        for (; inner.end().m_index <= m_index; ++inner)
            ++position;
        path += outer.isObject() ? fmt::format("{}{}", path.empty() ? "" : ".", elided(inner.rawKey(), 60))
                                 : fmt::format("[{}]", position);
        outer = inner;
    }
    throw Error("{} {}", path.empty() ? "the JSON" : path, problem);
}

std::string quoted(std::string_view text)
{
    std::string token = "\"";
    token.reserve(text.size() + 2);
    for (const char byte : text) {
        if (byte == '"' || byte == '\\')
            token += {'\\', byte};
        else if (byte == '\n')
            token += "\\n";
        else if (static_cast<unsigned char>(byte) < ' ')
            token += fmt::format("\\u{:04x}", int{byte});
        else
            token += byte;
    }
    return asUtf8(std::move(token) + '"');
}

} // namespace passlens::json
