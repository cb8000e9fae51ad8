#include "engine/report/ranking.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace passlens {
namespace {

std::string keyOf(const Node& node, Ranking::By by)
{
    if (by == Ranking::By::Line)
        return node.origin.location();
    if (by == Ranking::By::Module)
        return node.origin.modulePath();
    return by == Ranking::By::Operator && node.isCall() ? std::string(node.shortOperatorName()) : node.name;
}

} // namespace

Ranking rankingOf(const Metric& metric, const Program& program, Ranking::By by)
{
    Ranking ranking{{metric.name, std::array{"Node", "Operator", "Module", "Source line"}[indexOf(by)]}};
    std::unordered_map<std::string, std::size_t> places;
    for (const auto& [id, value] : metric.values) {
        const std::string key = keyOf(program.node(id), by);
        const auto [place, isNew] =
            places.try_emplace(by == Ranking::By::Node ? std::to_string(indexOf(id)) : key, ranking.rows.size());
        Ranking::Row& row = isNew ? ranking.rows.emplace_back(Ranking::Row{{{}, {key.empty() ? "(none)" : key}}})
                                  : ranking.rows[place->second];
        row.cells[0].number = metric.combined(row.cells[0].number, value);
        row.nodes.push_back(id);
    }
    for (Ranking::Row& row : ranking.rows)
        row.cells[0].text = metric.text(*row.cells[0].number);
    const double sign = metric.combine == Metric::Combine::Minimum ? 1 : -1;
    std::ranges::stable_sort(ranking.rows, {}, [&](const Ranking::Row& row) { return sign * *row.cells[0].number; });
    return ranking;
}

Ranking rankingOf(const CheckResult& result)
{
    Ranking ranking{{"Partitions it costs", "Calls", "Operator on the CPU"}};
    for (const CpuOperator& each : result.cpu)
        ranking.rows.push_back({{{std::to_string(each.cost), each.cost},
                                 {std::to_string(each.count), each.count},
                                 {each.name + (each.isKnown ? "" : " (unknown)")}},
                                each.nodes});
    return ranking;
}

} // namespace passlens
