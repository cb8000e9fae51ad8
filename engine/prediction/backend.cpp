#include "engine/prediction/backend.h"

#include "engine/graph/ids.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {

Backend::Backend(std::string_view target, std::string_view release)
    : m_table(fmt::format("{}-{}.tsv", target, release))
{
}

bool Backend::has(std::string_view operatorName, Trait trait) const
{
    constexpr std::string_view spellings[] = {"taken", "whole", "rewritten", "integers", "removed", "folded", "early"};
    const std::span<const DataTable::Row> rows = m_table.rows(operatorName);
    return !rows.empty() && rows.front().rest.find(spellings[indexOf(trait)]) != std::string_view::npos;
}

bool Backend::accepts(std::string_view operatorName) const
{
    return has(operatorName, Trait::Taken) || has(operatorName, Trait::Rewritten);
}

std::string Backend::version() const
{
    const std::string_view word = split(m_table.comment(), ' ').at(1);
    return std::string(word.substr(0, word.size() - 1));
}

} // namespace passlens
