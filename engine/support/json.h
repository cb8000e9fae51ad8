#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace passlens::json {

inline constexpr std::size_t maxBytes = std::size_t{1} << 30;
inline constexpr std::size_t maxValues = 50'000'000;
inline constexpr int maxDepth = 256;
/// Spare capacity that lets a Document take over a string without copying it.
inline constexpr std::size_t padding = 64;

class Document;

/// A place in a Document, which must outlive it. Asking for the wrong type or a missing field throws Error with
/// the path to the place. Iterating gives the items of an array or the members of an object.
class Value {
public:
    /// The text exactly as the document has it.
    std::string_view raw() const;
    /// The name under which an object holds this value, and the same as written, without its quotes.
    std::string key() const;
    std::string_view rawKey() const;
    /// A member of an object as written, from its name to the end of its value.
    std::string_view rawWithKey() const { return {rawKey().data() - 1, raw().data() + raw().size()}; }

    bool isNull() const { return raw().front() == 'n'; }
    bool isObject() const { return raw().front() == '{'; }
    bool isString() const { return raw().front() == '"'; }

    bool boolean() const;
    std::int64_t integer() const;
    /// Also takes Infinity, -Infinity and NaN, bare or quoted.
    double number() const;
    std::string string() const;
    /// This value, once it is known to be an array or an object.
    Value array() const;
    Value object() const;

    /// A member of an object. One that is null counts as missing.
    std::optional<Value> find(std::string_view name) const;
    Value operator[](std::string_view name) const;
    /// The one member of a tagged union that is set.
    Value arm() const;
    std::size_t size() const;

    [[noreturn]] void fail(std::string_view problem) const;

    Value begin() const { return {m_document, m_index + 1}; }
    Value end() const;
    Value operator*() const { return *this; }
    Value& operator++() { return *this = end(); }
    bool operator==(const Value&) const = default;

private:
    friend class Document;
    Value(const Document* document, std::uint32_t index)
        : m_document(document)
        , m_index(index)
    {
    }

    const Document* m_document;
    std::uint32_t m_index;
};

/// JSON text with the byte range of every value, so that untouched parts can be written back as they were.
/// It accepts the bare Infinity and NaN that Python writes. Strings are decoded only when they are asked for.
class Document {
public:
    /// Throws Error if the text is not JSON or is past the limits above.
    explicit Document(std::string text);
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    Value root() const { return {this, 0}; }

private:
    friend class Value;
    friend class Indexer;

    /// Entries are in document order, so a container's children follow it.
    struct Entry {
        std::uint32_t begin;
        std::uint32_t end;
        std::uint32_t key; ///< where the member's name starts, or 0
        std::uint32_t next; ///< the first entry that is not inside this one
    };

    std::string m_text;
    std::vector<Entry> m_entries;
};

inline std::string_view Value::raw() const
{
    const Document::Entry& entry = m_document->m_entries[m_index];
    return {m_document->m_text.data() + entry.begin, entry.end - entry.begin};
}

inline Value Value::end() const
{
    return {m_document, m_document->m_entries[m_index].next};
}

/// JSON can hold nothing else.
bool isUtf8(std::string_view text);
/// Decodes a string token, quotes included. Nothing if it has a bad escape.
std::optional<std::string> unquoted(std::string_view token);
/// `text` as a string token.
std::string quoted(std::string_view text);

} // namespace passlens::json
