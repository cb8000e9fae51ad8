#include "engine/graph/operators.h"

#include "engine/support/embedded.h"
#include "engine/support/text.h"

#include <algorithm>
#include <charconv>

namespace passlens {

std::optional<OperatorTraits> operatorTraits(std::string_view name)
{
    // The rows are sorted by name, and a tab sorts before every character of a name.
    static const std::vector<std::string_view> rows = split(trimmed(embeddedFile("operators.tsv")), '\n');
    const auto row = std::ranges::lower_bound(rows, name);
    if (row == rows.end() || row->substr(0, row->find('\t')) != name)
        return std::nullopt;

    const std::string_view facts = row->substr(name.size() + 1);
    const auto has = [&](char flag) { return facts.find(flag) != std::string_view::npos; };
    OperatorTraits traits{.isInPlace = has('w'), .isImpure = has('i'), .isView = has('v')};
    std::from_chars(facts.data(), facts.data() + facts.size(), traits.requiredArguments);
    return traits;
}

} // namespace passlens
