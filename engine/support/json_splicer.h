#pragma once

#include "engine/support/json_text.h"

#include <deque>
#include <functional>

namespace passlens::json {

/// Builds an edited copy of a Document as a list of pieces, most of which point into the document.
class Splicer {
public:
    struct Splice {
        Value place;
        std::function<void()> write; ///< adds the text that goes there
    };

    explicit Splicer(const Document& document)
        : m_whole(document.root().raw())
    {
    }

    /// Adds text that outlives the splicer. Neighbours in the document become one piece.
    void keep(std::string_view text);
    /// Adds new text.
    void emit(std::string text) { keep(m_storage.emplace_back(std::move(text))); }
    /// Adds a comma, except before the first item of a list.
    void comma(bool& isFirst);

    /// Adds `record` as it is, but for some values inside it, which must not overlap.
    void splice(Value record, std::vector<Splice> splices);
    Splice replacing(Value place, const Text& value);

    const std::vector<std::string_view>& pieces() const { return m_pieces; }

private:
    std::string_view m_whole;
    std::vector<std::string_view> m_pieces;
    std::deque<std::string> m_storage;
};

} // namespace passlens::json
