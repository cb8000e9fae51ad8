#include "engine/support/json_splicer.h"

#include <algorithm>
#include <utility>

namespace passlens::json {
namespace {

const char* endOf(std::string_view text)
{
    return text.data() + text.size();
}

} // namespace

void Splicer::keep(std::string_view text)
{
    if (!m_pieces.empty() && endOf(m_pieces.back()) == text.data())
        m_pieces.back() = {m_pieces.back().data(), m_pieces.back().size() + text.size()};
    else
        m_pieces.push_back(text);
}

void Splicer::comma(bool& isFirst)
{
    if (std::exchange(isFirst, false))
        return;
    // Taking the document's own comma lets a run of untouched items stay one piece.
    const char* next = endOf(m_pieces.back());
    const bool isInside = std::less()(m_whole.data(), next) && std::less()(next, endOf(m_whole) - 1);
    keep(isInside && std::string_view(next, 2) == ", " ? std::string_view(next, 2) : ", ");
}

void Splicer::splice(Value record, std::vector<Splice> splices)
{
    std::ranges::sort(splices, {}, [](const Splice& each) { return each.place.raw().data(); });
    const char* done = record.raw().data();
    for (const Splice& each : splices) {
        keep({done, static_cast<std::size_t>(each.place.raw().data() - done)});
        each.write();
        done = endOf(each.place.raw());
    }
    keep({done, endOf(record.raw())});
}

Splicer::Splice Splicer::replacing(Value place, const Text& value)
{
    return {place, [this, value] { emit(value.str()); }};
}

} // namespace passlens::json
