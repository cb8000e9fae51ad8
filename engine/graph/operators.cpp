#include "engine/graph/operators.h"

#include "engine/support/data_table.h"

#include <charconv>

namespace passlens {

std::optional<OperatorTraits> operatorTraits(std::string_view name)
{
    static const DataTable table("operators.tsv");
    const std::span<const DataTable::Row> rows = table.rows(name);
    if (rows.empty())
        return std::nullopt;

    const std::string_view facts = rows.front().rest;
    const auto has = [&](char flag) { return facts.find(flag) != std::string_view::npos; };
    OperatorTraits traits{.isInPlace = has('w'), .isImpure = has('i'), .isView = has('v')};
    std::from_chars(facts.data(), facts.data() + facts.size(), traits.requiredArguments);
    return traits;
}

} // namespace passlens
