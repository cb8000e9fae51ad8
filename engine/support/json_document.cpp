// The one file that sees simdjson, whose header is slow to compile.

#include "engine/support/error.h"
#include "engine/support/json.h"

#include <simdjson.h>

#include <algorithm>
#include <utility>

namespace passlens::json {

namespace ondemand = simdjson::ondemand;

/// Walks the whole text once with simdjson's On Demand parser, which unlike its DOM says where each token is and
/// leaves it to us what a bare word may be.
class Indexer {
public:
    explicit Indexer(Document& document)
        : m_text(document.m_text)
        , m_entries(document.m_entries)
    {
    }

    void run()
    {
        ondemand::parser parser;
        ondemand::document document;
        check(parser.iterate(m_text.data(), m_text.size(), m_text.capacity()).get(document));
        m_entries.reserve(m_text.size() / 16);
        visit(take(document.get_value()), 0, 0);
        if (m_text.find_first_not_of(blanks, m_entries.front().end) != std::string::npos)
            check(simdjson::TRAILING_CONTENT);
    }

private:
    static constexpr std::string_view blanks = " \t\r\n";

    void check(simdjson::error_code error) const
    {
        if (error)
            fail(error);
    }

    [[noreturn]] void fail(simdjson::error_code error) const
    {
        if (error == simdjson::MEMALLOC)
            throw std::bad_alloc();
        if (m_entries.empty())
            throw Error("the JSON is broken or cut short: {}", simdjson::error_message(error));
        throw Error("the JSON is broken after byte {}: {}", m_entries.back().begin, simdjson::error_message(error));
    }

    template <typename T>
    T take(simdjson::simdjson_result<T>&& result) const
    {
        check(result.error());
        return std::move(result).value_unsafe();
    }

    std::uint32_t offsetOf(const char* place) const { return static_cast<std::uint32_t>(place - m_text.data()); }

    /// Returns where the value ends.
    std::uint32_t visit(ondemand::value value, std::uint32_t key, int depth)
    {
        if (depth > maxDepth)
            throw Error("the JSON is nested more than {} levels deep", maxDepth);

        std::string_view token = value.raw_json_token();
        const std::size_t index = m_entries.size();
        const std::uint32_t begin = token.data() - m_text.data();
        m_entries.push_back({begin, 0, key, 0});

        std::uint32_t end = begin + 1;
        if (token.starts_with('{')) {
            for (auto member : take(value.get_object())) {
                check(member.error());
                ondemand::field& field = member.value_unsafe();
                end = visit(field.value(), offsetOf(field.key().raw()), depth + 1);
            }
            end = afterBracket(end);
        } else if (token.starts_with('[')) {
            for (auto item : take(value.get_array()))
                end = visit(take(std::move(item)), 0, depth + 1); // NOLINT(performance-move-const-arg)
            end = afterBracket(end);
        } else {
            while (!token.empty() && token.back() <= ' ' && token.back() >= 0)
                token.remove_suffix(1);
            if (token.starts_with('"'))
                take(value.get_raw_json_string());
            else if (!(token.size() == 1 && token[0] >= '0' && token[0] <= '9') && !isWord(token))
                take(value.get_double());
            end = begin + token.size();
        }
        m_entries[index].end = end;
        m_entries[index].next = m_entries.size();
        return end;
    }

    std::uint32_t afterBracket(std::uint32_t from) const
    {
        while (from < m_text.size() && m_text[from] != '}' && m_text[from] != ']')
            ++from;
        return from + 1;
    }

    static bool isWord(std::string_view token)
    {
        return token == "null" || token == "false" || token == "true" || token == "Infinity" || token == "-Infinity"
               || token == "NaN";
    }

    const std::string& m_text;
    std::vector<Document::Entry>& m_entries;
};

Document::Document(std::string text)
    : m_text(std::move(text))
{
    static_assert(padding >= simdjson::SIMDJSON_PADDING);
    if (m_text.size() > maxBytes)
        throw Error("the JSON is larger than {} MiB", maxBytes >> 20);
    // Every value but the first follows one of these. Counting them refuses a flood before memory is spent on it.
    const auto opensValue = [](char byte) { return byte == ',' || byte == '[' || byte == '{'; };
    if (m_text.size() > maxValues && std::cmp_greater(std::ranges::count_if(m_text, opensValue), maxValues))
        throw Error("the JSON holds more than {} million values", maxValues / 1'000'000);
    m_text.reserve(m_text.size() + padding);
    Indexer(*this).run();
}

bool isUtf8(std::string_view text)
{
    return simdjson::validate_utf8(text);
}

std::optional<std::string> unquoted(std::string_view token)
{
    if (token.find('\\') == std::string_view::npos)
        return std::string(token.substr(1, token.size() - 2));
    simdjson::dom::parser parser;
    std::string_view text;
    if (parser.parse(token.data(), token.size()).get(text))
        return std::nullopt;
    return std::string(text);
}

} // namespace passlens::json
