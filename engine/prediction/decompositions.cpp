#include "engine/prediction/decompositions.h"

#include "engine/graph/operators.h"
#include "engine/prediction/conditions.h"
#include "engine/support/data_table.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

std::span<const DataTable::Row> decompositionRows(std::string_view operatorName)
{
    static const DataTable table("decompositions.tsv");
    return table.rows(operatorName);
}

/// The syntax is described in packaging/derive/decomposition/templates.py.
Template parseTemplate(std::string_view text)
{
    Template pattern{.isExact = !text.starts_with('~')};
    const auto reference = [&](std::string_view word) -> Template::Reference {
        if (!word.starts_with('$'))
            return {std::stoul(std::string(word))};
        pattern.arguments.push_back(word.substr(1));
        return {.argument = word.substr(1)};
    };
    for (const std::string_view word : split(text.substr(pattern.isExact ? 0 : 1), ' ')) {
        if (const std::size_t open = word.find('('); open != std::string_view::npos) {
            const std::size_t start = word.starts_with('*') ? 1 : 0;
            Template::Step step{.operatorName = word.substr(start, open - start), .isPerItem = start > 0};
            for (const std::string_view input : split(word.substr(open + 1, word.size() - open - 2), ',')) {
                if (!input.empty())
                    step.inputs.push_back(reference(input));
            }
            pattern.steps.push_back(std::move(step));
        } else if (word.starts_with('-')) {
            reference(word.substr(1));
        } else if (word != ">") {
            pattern.results.push_back(reference(word));
        }
    }
    return pattern;
}

} // namespace

bool Template::has(std::string_view start) const
{
    return std::ranges::any_of(steps, [&](const Step& step) { return step.operatorName.starts_with(start); });
}

const Template& Decompositions::parsed(std::string_view text)
{
    const auto [place, isNew] = m_parsed.try_emplace(text.data());
    if (isNew)
        place->second = parseTemplate(text);
    return place->second;
}

Decompositions::Choice Decompositions::choose(std::string_view operatorName, const Program& program, const Node& node,
                                              const std::vector<bool>& isTrained)
{
    bool isSure = true;
    for (const DataTable::Row& row : decompositionRows(operatorName)) {
        const std::string_view text = lastPart(row.rest, '\t');
        const std::optional<bool> fits =
            meets(program, node, trimmed(row.rest.substr(0, row.rest.size() - text.size())), isTrained);
        isSure = isSure && fits.has_value();
        if (text == "?")
            return {Choice::Kind::Unknown};
        if (fits == true) {
            const Template& pattern = parsed(text);
            return {isSure && pattern.isExact ? Choice::Kind::Exact : Choice::Kind::Likely, &pattern};
        }
    }
    return {};
}

const Template* Decompositions::typical(std::string_view operatorName)
{
    const std::span<const DataTable::Row> rows = decompositionRows(operatorName);
    return rows.empty() || rows.back().rest == "?" ? nullptr : &parsed(rows.back().rest);
}

std::string pureTwinOf(std::string_view operatorName)
{
    constexpr std::pair<std::string_view, std::string_view> irregular[] = {
        {"aten.pow_.Scalar", "aten.pow.Tensor_Scalar"},
        {"aten.pow_.Tensor", "aten.pow.Tensor_Tensor"},
        {"aten.float_power_.Scalar", "aten.float_power.Tensor_Scalar"},
        {"aten.float_power_.Tensor", "aten.float_power.Tensor_Tensor"},
        {"aten.floor_divide_.Tensor", "aten.floor_divide.default"},
        {"aten.transpose_.default", "aten.transpose.int"},
        {"aten.bernoulli_.float", "aten.bernoulli.p"},
    };
    for (const auto& [inPlace, pure] : irregular) {
        if (operatorName == inPlace)
            return std::string(pure);
    }
    std::string name(operatorName);
    if (name.starts_with("aten.__i"))
        name.erase(std::string_view("aten.__").size(), 1);
    else if (const std::size_t mark = name.rfind("_."); mark != std::string::npos)
        name.erase(mark, 1);
    const std::optional<OperatorTraits> traits = operatorTraits(name);
    return traits && !traits->isInPlace ? name : std::string();
}

} // namespace passlens
