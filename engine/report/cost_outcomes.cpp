#include "engine/report/cost_outcomes.h"

#include "engine/checks/real_verdicts.h"
#include "engine/graph/costs.h"

#include <algorithm>
#include <cmath>

namespace passlens {
namespace {

/// "+2 aten.mm.out, -1 aten.relu.out"
std::string changesOnCpu(const CheckResult& before, const CheckResult& after)
{
    std::map<std::string_view, std::int64_t> counts;
    for (const auto& [result, sign] : {std::pair(&before, -1), {&after, 1}}) {
        for (const CpuOperator& each : result->cpu)
            counts[each.name] += sign * static_cast<std::int64_t>(each.count);
    }
    std::erase_if(counts, [](const auto& each) { return each.second == 0; });
    std::vector<std::pair<std::string_view, std::int64_t>> ranked(counts.begin(), counts.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return std::abs(each.second); });
    return elided(
        joined(ranked, ", ", [](const auto& each) { return fmt::format("{:+} {}", each.second, each.first); }), 160);
}

} // namespace

std::vector<Outcome> outcomesOf(const Timeline& before, const Timeline& after)
{
    const std::optional<CheckResult> old = verdictsOf(before);
    const std::optional<CheckResult> now = verdictsOf(after);
    if (!old || !now)
        return {};
    // A built program calls `mm.out` where a lowered graph calls `mm.default`.
    const bool areNamedAlike = before.initial.source->holdsInstructions == after.initial.source->holdsInstructions;
    std::vector<Outcome> outcomes{{"partitions", "Partitions", Metric::Unit::Count, old->delegation.partitions.size(),
                                   now->delegation.partitions.size()},
                                  {"cpu_calls", "Calls on the CPU", Metric::Unit::Count, old->cpuCalls(),
                                   now->cpuCalls(), areNamedAlike ? changesOnCpu(*old, *now) : ""}};
    const auto add = [&]<typename Part>(Outcome outcome, std::optional<Part> Costs::* part, const auto& valueOf) {
        for (const auto& [timeline, side] : {std::pair(&before, &outcome.before), {&after, &outcome.after}}) {
            if (timeline->costs && (*timeline->costs).*part)
                *side = valueOf(*((*timeline->costs).*part));
        }
        if (outcome.before || outcome.after)
            outcomes.push_back(std::move(outcome));
    };
    double spread = 0;
    add({"ms", "Time", Metric::Unit::Milliseconds}, &Costs::time, [&](const TimeCosts& time) {
        spread += time.total.deviation;
        return time.total.mean;
    });
    if (Outcome& time = outcomes.back();
        time.key == "ms" && time.before && time.after && std::abs(*time.after - *time.before) <= spread)
        time.remark = "within the spread of the runs";
    add({"planned_bytes", "Planned memory", Metric::Unit::Bytes}, &Costs::memory,
        [](const MemoryPlan& plan) { return plan.plannedBytes; });
    add({"file_bytes", "Size", Metric::Unit::Bytes}, &Costs::size, [](const FileSize& size) { return size.bytes; });
    return outcomes;
}

json::Object outcomesJson(const std::vector<Outcome>& outcomes)
{
    json::Object all;
    for (const Outcome& each : outcomes) {
        const auto number = [&](std::optional<double> value) {
            return value && each.unit != Metric::Unit::Milliseconds
                       ? json::Text::verbatim(fmt::format("{:.0f}", *value))
                       : json::Text(value);
        };
        all.add(each.key,
                json::Object{{"before", number(each.before)}, {"after", number(each.after)}, {"remark", each.remark}});
    }
    return all;
}

std::string outcomesText(const std::vector<Outcome>& outcomes)
{
    std::string text = fmt::format("{:16} {:>11} {:>11}\n", "", "Before", "After");
    for (const Outcome& each : outcomes) {
        const auto cell = [&](std::optional<double> value) {
            return !value                             ? "unknown"
                   : each.unit == Metric::Unit::Count ? fmt::format("{:.0f}", *value)
                                                      : Metric{.unit = each.unit}.text(*value);
        };
        const double percent = each.unit != Metric::Unit::Count && each.before > 0 && each.after
                                   ? 100 * (*each.after / *each.before - 1)
                                   : 0;
        const std::string change = std::abs(percent) >= 0.05 ? fmt::format("{:+.1f}% ", percent) : "";
        text += trimmed(fmt::format("{:16} {:>11} {:>11}  {}{}", each.label, cell(each.before), cell(each.after),
                                    change, each.remark));
        text += '\n';
    }
    return text;
}

} // namespace passlens
