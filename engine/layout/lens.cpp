#include "engine/layout/lens.h"

#include "engine/graph/history.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace passlens {

namespace {

/// By any node of the timeline, the place that shows it in one program.
std::vector<Place> placesIn(const Outline& outline, const Program& program)
{
    std::vector<Place> places;
    for (const std::optional<NodeId> node : counterparts(*outline.timeline, program))
        places.push_back(node ? outline.entry(*node).place : nowhere);
    return places;
}

} // namespace

Lens::Lens(const Outline& outline, const Program& program, const Delegation& delegation,
           std::span<const Finding> findings)
    : m_tallies(outline.order.size())
{
    const std::vector<Place> places = placesIn(outline, program);
    const auto note = [&](NodeId node, const Tally& tally) {
        if (const Place place = places[indexOf(node)]; place != nowhere)
            add(m_tallies[place], tally);
    };
    for (const Verdict& verdict : delegation.verdicts) {
        if (verdict.operatorName != "getitem" && delegation.hasPartitioner)
            note(verdict.node, {verdict.partition, verdict.partition, verdict.partition == 0});
    }
    std::uint32_t number = 0;
    for (const Partition& partition : delegation.partitions) {
        ++number;
        const bool isReplaced = partition.call && program.find(*partition.call);
        for (const NodeId node : partition.nodes) {
            if (!isReplaced || program.find(node))
                note(node, {number, number});
        }
    }
    for (const Finding& finding : findings)
        note(finding.node, {.errors = finding.severity == Severity::Error});
}

Lens::Lens(const Outline& outline, const Program& program, const Metric& metric)
    : m_tallies(outline.order.size())
    , m_metric(&metric)
    , m_overall(metric.overall())
{
    const std::vector<Place> places = placesIn(outline, program);
    for (const auto& [node, value] : metric.values) {
        if (const Place place = places[indexOf(node)]; place != nowhere && (!metric.pass || program.find(node)))
            add(m_tallies[place], {.value = value});
    }
}

void Lens::add(Tally& sum, const Tally& more) const
{
    sum.first = sum.first == 0 || more.first == 0 ? sum.first + more.first : std::min(sum.first, more.first);
    sum.last = std::max(sum.last, more.last);
    sum.onCpu += more.onCpu;
    sum.errors += more.errors;
    if (more.value)
        sum.value = m_metric->combined(sum.value, *more.value);
}

Lens::Tally Lens::over(Place begin, Place end) const
{
    Tally sum;
    for (Place place = begin; place < end && place < m_tallies.size(); ++place)
        add(sum, m_tallies[place]);
    return sum;
}

Color Lens::color(Place begin, Place end, const Palette& palette) const
{
    const Tally sum = over(begin, end);
    if (!sum.value)
        return sum.onCpu + sum.errors > 0 ? palette.removed : palette.partition(sum.first);
    if (m_metric->name == quantizationLoss) // in decibels that the outputs would recover
        return palette.heat(*sum.value / 10);
    // A signal counts as intact from 60 dB and as lost below 10 dB. A share is cold below 0.3%, and hot from 30%.
    return palette.heat(m_metric->unit == Metric::Unit::Decibels ? (60 - *sum.value) / 50
                                                                 : std::log10(*sum.value / m_overall / 0.003) / 2);
}

std::string Lens::label(Place begin, Place end) const
{
    const auto [first, last, onCpu, errors, value] = over(begin, end);
    if (value)
        return m_metric->text(*value);
    const std::string parts = first == 0      ? ""
                              : first == last ? partitionName(first)
                                              : partitionName(first) + "–" + partitionName(last);
    const std::string cpu = onCpu == 0 ? "" : onCpu == 1 ? "CPU" : fmt::format("{} CPU", onCpu);
    const std::string where = parts + (parts.empty() || cpu.empty() ? "" : " + ") + cpu;
    return errors == 0 ? where
                       : where + (where.empty() ? "" : ", ") + (errors == 1 ? "error" : counted(errors, "error"));
}

const Metric& metricNamed(const Timeline& timeline, std::string_view name)
{
    const auto found = std::ranges::find_if(
        timeline.metrics, [&](const Metric& each) { return lowerCase(each.name).starts_with(lowerCase(name)); });
    if (found == timeline.metrics.end())
        throw Error("there is no metric '{}'. This file has: {}", name,
                    timeline.metrics.empty() ? "none" : joined(timeline.metrics, ", ", [](const Metric& each) {
                        return each.name;
                    }));
    return *found;
}

const Metric* metricOfPass(const Timeline& timeline, StepRange range)
{
    const auto found = range.from == range.to
                           ? timeline.metrics.end()
                           : std::ranges::find(timeline.metrics, timeline.steps[range.to - 1].pass, &Metric::pass);
    return found == timeline.metrics.end() ? nullptr : &*found;
}

} // namespace passlens
