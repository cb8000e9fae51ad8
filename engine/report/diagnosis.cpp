#include "engine/report/diagnosis.h"

#include "engine/graph/history.h"
#include "engine/passes/pass.h"
#include "engine/support/text.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <set>

namespace passlens {
namespace {

Diagnosis diagnosisOf(const Finding& finding, NodePtr node)
{
    Diagnosis diagnosis{finding, std::move(node), {finding.node}};
    std::ranges::copy(finding.moreNodes, std::back_inserter(diagnosis.nodes));
    diagnosis.line = diagnosis.node->origin.sourceLine();
    // A finding's own line may lack the folder and the code that the node's has.
    if (finding.line && (!diagnosis.line || finding.line->location() != diagnosis.line->location()))
        diagnosis.line = finding.line;
    diagnosis.source = diagnosis.line ? diagnosis.line->location() : "";
    return diagnosis;
}

/// `memory-peak` only says where the memory goes. Another finding on the same line says why.
void dropExplainedPeaks(std::vector<Diagnosis>& findings)
{
    std::set<std::string> explained;
    for (const Diagnosis& each : findings) {
        if (each.lens() == peakMemory && each.finding.rule != rules::memoryPeak && !each.source.empty())
            explained.insert(each.source);
    }
    std::erase_if(findings, [&](const Diagnosis& each) {
        return each.finding.rule == rules::memoryPeak && explained.contains(each.source);
    });
}

} // namespace

std::string Diagnosis::title() const
{
    const std::string_view general = ruleOf(finding).title;
    return !finding.title.empty() ? finding.title : general.empty() ? elided(finding.rule, 60) : std::string(general);
}

std::string Diagnosis::cause() const
{
    const std::vector<std::string_view> lines = split(trimmed(finding.message), '\n');
    std::string first(trimmed(lines.front()));
    if (first.ends_with(':') && lines.size() > 1) // an exception's text may start on the next line
        first.append(" ").append(trimmed(lines[1]));
    const std::size_t stop = first.find(". ");
    return first.substr(0, stop == std::string::npos ? stop : stop + 1);
}

std::string Diagnosis::amount() const
{
    const bool isKnown = finding.cost && finding.cost->unit != Metric::Unit::Count;
    return isKnown ? Metric{.unit = finding.cost->unit}.text(finding.cost->amount) : "";
}

std::optional<double> Diagnosis::share() const
{
    const bool isKnown = finding.cost && finding.cost->whole > 0 && finding.cost->amount >= 0;
    return isKnown ? std::optional(std::min(finding.cost->amount / finding.cost->whole, 1.0)) : std::nullopt;
}

std::string Diagnosis::costText() const
{
    if (amount().empty() || !share())
        return amount();
    return fmt::format("{}, {} of the {}", amount(), percentText(*share()),
                       finding.cost->unit != Metric::Unit::Bytes ? "time"
                       : lens() == peakMemory                    ? "memory"
                                                                 : "file");
}

std::string Diagnosis::remedy() const
{
    const std::string advice = adviceOf(finding);
    return !advice.empty() ? advice : finding.severity == Severity::Note ? "" : "passlens knows no cure.";
}

std::vector<std::string> Diagnosis::passes() const
{
    std::vector<std::string> names = finding.cure ? finding.cure->passes() : std::vector<std::string>();
    std::erase_if(names,
                  [](const std::string& name) { return std::ranges::count(allPasses(), name, &Pass::name) == 0; });
    return names;
}

bool Diagnosis::isMinor() const
{
    return finding.severity == Severity::Note && ruleOf(finding).lens != quantizationLoss;
}

bool Diagnosis::isSmall() const
{
    constexpr double smallShare = 0.05;
    // A share that was not measured is only a guess, which must not hide a cure.
    return finding.severity != Severity::Error && ruleOf(finding).isAboutCosts() && share().value_or(1) < smallShare
           && (!amount().empty() || adviceOf(finding).empty());
}

std::vector<Diagnosis> diagnosesOf(const Timeline& timeline, const std::vector<Finding>& own, const Program& checked)
{
    std::vector<Diagnosis> all;
    std::map<std::array<std::string, 4>, std::size_t> places;
    const auto add = [&](const Finding& finding, NodePtr node) {
        Diagnosis diagnosis = diagnosisOf(finding, std::move(node));
        const std::string line = diagnosis.line ? diagnosis.line->file + diagnosis.source : "";
        const auto [place, isNew] =
            places.try_emplace({finding.rule, finding.message, adviceOf(finding), line}, all.size());
        if (isNew)
            return all.push_back(std::move(diagnosis));
        Diagnosis& first = all[place->second];
        std::ranges::copy(diagnosis.nodes, std::back_inserter(first.nodes));
        if (first.finding.cost && finding.cost && finding.cost->unit != Metric::Unit::Decibels)
            first.finding.cost->amount += finding.cost->amount;
    };
    const Program model = own.empty() ? Program() : timeline.model();
    for (const Finding& finding : own) {
        const Program& program = checked.find(finding.node) ? checked
                                 : model.find(finding.node) ? model
                                                            : timeline.everything;
        add(finding, program.nodes[indexOf(finding.node)]);
    }
    for (const Finding& finding : timeline.findings)
        add(finding, versionOf(timeline, finding));
    dropExplainedPeaks(all);
    return all;
}

void sortByUrgency(std::vector<Diagnosis>& findings)
{
    enum class Group { Values, Caveats, Costs, Notes };
    std::vector<std::pair<std::tuple<Group, double, std::size_t>, Diagnosis>> keyed;
    keyed.reserve(findings.size());
    for (Diagnosis& each : findings) {
        const Rule& rule = ruleOf(each.finding);
        const bool isError = each.finding.severity == Severity::Error;
        const Group group = each.isMinor()                    ? Group::Notes
                            : rule.isAboutValues() || isError ? Group::Values
                            : rule.isAboutCosts()             ? Group::Costs
                                                              : Group::Caveats;
        const std::tuple key(group, group == Group::Costs ? -each.share().value_or(0) : 0, rule.order);
        keyed.emplace_back(key, std::move(each));
    }
    std::ranges::stable_sort(keyed, {}, [](const auto& each) { return each.first; });
    std::ranges::transform(keyed, findings.begin(), [](auto& each) { return std::move(each.second); });
}

} // namespace passlens
