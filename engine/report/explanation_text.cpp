#include "engine/report/explanation_text.h"

#include "engine/report/cost_sections.h"
#include "engine/report/ranking.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <utility>

namespace passlens {
namespace {

constexpr std::size_t pageWidth = 116;

class Page {
public:
    explicit Page(bool isWhole)
        : m_isWhole(isWhole)
    {
    }

    std::size_t shown(std::size_t count, std::size_t most) const { return m_isWhole ? count : std::min(count, most); }

    /// Keeps the line breaks of `text`, and adds more between words.
    void add(std::string_view text, std::size_t indent = 0)
    {
        constexpr std::size_t mostLines = 12;
        std::vector<std::string_view> lines = split(trimmed(text), '\n');
        if (shown(lines.size(), mostLines) < lines.size()) {
            lines.resize(mostLines);
            lines.back() = "…";
        }
        for (std::string_view line : lines) {
            do {
                const std::size_t space =
                    line.size() + indent > pageWidth ? line.rfind(' ', pageWidth - indent) : line.size();
                const std::size_t end = space == std::string_view::npos || space == 0 ? line.size() : space;
                m_text += std::string(line.empty() ? 0 : indent, ' ') + elided(line.substr(0, end), end) + "\n";
                line.remove_prefix(std::min(end + 1, line.size()));
            } while (!line.empty());
        }
    }
    void heading(std::string_view text)
    {
        m_text += m_text.empty() ? "" : "\n";
        add(text);
    }
    std::string take() && { return std::move(m_text); }

private:
    bool m_isWhole;
    std::string m_text;
};

void addFindings(Page& page, const Explanation& explanation, bool isWhole)
{
    std::vector<const Diagnosis*> matter;
    std::size_t notes = 0;
    for (const Diagnosis& each : explanation.findings) {
        if (isMinor(each.finding) && !isWhole)
            ++notes;
        else if (each.finding.rule != "cpu-fallback" || each.finding.severity == Severity::Error)
            matter.push_back(&each);
    }
    const std::size_t count = page.shown(matter.size(), 5);
    for (const Diagnosis* each : std::span(matter).first(count)) {
        const Finding& finding = each->finding;
        const std::string module = each->node->origin.modulePath();
        page.heading(fmt::format("{}: {}{}{}{}{} [{}]", severityName(finding.severity),
                                 each->source.empty() ? "" : each->source + ", ", each->node->name,
                                 module.empty() ? "" : " in " + module,
                                 each->nodes.size() > 1 ? fmt::format(", and {} more", each->nodes.size() - 1) : "",
                                 finding.track.empty() ? "" : ", in " + finding.track, finding.rule));
        if (!each->code.empty())
            page.add("| " + elided(each->code, 100), 4);
        page.add(finding.message, 4);
        if (!finding.remedy.empty())
            page.add("Remedy: " + finding.remedy, 4);
    }
    if (matter.empty())
        page.heading(explanation.result.cpu.empty() ? "No problem was found."
                                                    : "No problem was found, apart from the calls on the CPU.");
    if (const std::size_t more = matter.size() - count + notes; more > 0)
        page.add(fmt::format("Give --all to see {}.", counted(more, count == matter.size() ? "note" : "more finding")));
}

/// "any.dim (2), clamp (32) and 3 more operators"
std::string otherOperators(std::span<const RankedRefusal> rows)
{
    constexpr std::size_t mostNames = 10;
    std::vector<const CpuOperator*> operators;
    std::map<const CpuOperator*, std::size_t> calls;
    for (const auto& [each, refusal] : rows) {
        if (!calls.contains(each))
            operators.push_back(each);
        calls[each] += refusal->nodes.size();
    }
    const std::size_t named = std::min(operators.size(), mostNames);
    return joined(std::span(operators).first(named), ", ",
                  [&](const CpuOperator* each) {
                      return fmt::format("{} ({})", elided(Node{.target = each->name}.shortOperatorName(), 60),
                                         calls[each]);
                  })
           + (named < operators.size() ? " and " + counted(operators.size() - named, "more operator") : "");
}

void addFallbacks(Page& page, const CheckResult& result)
{
    const std::vector<RankedRefusal> rows = rankedRefusals(result.cpu);
    const bool hasTimes = result.cpu.front().milliseconds.has_value();
    const bool isRecorded =
        result.delegation.basis == Delegation::Basis::Recorded && !result.delegation.partitions.empty();
    page.heading(fmt::format("On the CPU, {} first:", hasTimes ? "the slowest" : "what splits the graph most"));
    const std::size_t count = page.shown(rows.size(), result.delegation.partitions.empty() ? 3 : 6);
    std::string lastRemedy;
    std::set<std::string_view> passes; // that are explained on the page
    std::set<std::string_view> told; // the operators whose gain is on the page
    for (const auto& [each, refusal] : std::span(rows).first(count)) {
        const std::string lines = linesOf(result.program, refusal->nodes);
        page.add(
            fmt::format("{}: {}{}{}", each->name, counted(refusal->nodes.size(), "call"),
                        hasTimes
                            ? ", " + Metric{.unit = Metric::Unit::Milliseconds}.text(refusal->milliseconds.value_or(0))
                            : "",
                        lines.empty() ? "" : ", at " + lines),
            2);
        if (!refusal->reason.empty() || isRecorded)
            page.add("Reason: " + (refusal->reason.empty() ? "none was given." : asSentence(refusal->reason)), 6);
        if (told.insert(each->name).second && !each->gain().empty())
            page.add(each->gain(), 6);
        told.insert(each->partners.begin(), each->partners.end());
        if (result.delegation.partitions.empty() && refusal->reason.empty())
            continue;
        const bool isRepeat = std::exchange(lastRemedy, refusal->remedy) == refusal->remedy;
        if (!refusal->remedyPass.empty() && !passes.insert(refusal->remedyPass).second)
            page.add(fmt::format("Remedy: Run the pass {}.", refusal->remedyPass), 6);
        else
            page.add("Remedy: " + (isRepeat ? "as above." : refusal->remedy), 6);
    }
    if (count < rows.size())
        page.add(fmt::format("Also: {}. Give --all to see each.", otherOperators(std::span(rows).subspan(count))), 2);
    if (const Delegation& delegation = result.delegation; !delegation.curePipeline.empty())
        page.add(fmt::format("One pipeline has a cure for {} of these calls: program = passlens.run(program, [\"{}\"])",
                             delegation.curedCalls, delegation.curePipeline),
                 2);
}

void addAccuracy(Page& page, const Timeline& timeline, const Metric& loss)
{
    page.heading("Quantization. For each layer, how much the outputs' SQNR would gain if that layer stayed in float:");
    const Ranking ranking = rankingOf(loss, timeline, Ranking::By::Node);
    for (const Ranking::Row& row : std::span(ranking.rows).first(page.shown(ranking.rows.size(), 5))) {
        page.add(fmt::format("{:+5.1f} dB  {}  {}  {}", *row.cells[0].number, row.cells[1].text,
                             timeline.everything.node(row.nodes.front()).origin.modulePath(), row.cells[2].text),
                 2);
    }
    if (const std::vector<std::string> names = floatOperators(timeline); !names.empty())
        page.add("Still in float: " + joined(names) + ".", 2);
}

json::Text textOrNull(const std::string& text)
{
    return text.empty() ? json::Text() : text;
}

json::Text delegationJson(const CheckResult& result)
{
    std::vector<json::Text> calls;
    for (const CpuOperator& each : result.cpu) {
        for (const CpuOperator::Refusal& refusal : each.refusals) {
            for (const NodeId id : refusal.nodes) {
                const Node& node = result.program.node(id);
                calls.push_back(json::Object{
                    {"node", node.name},
                    {"operator", node.operatorName() == each.name && !result.program.source->holdsInstructions
                                     ? std::string(node.pythonName())
                                     : each.partitionerName()},
                    {"reason", refusal.reason.empty() ? "No reason given" : refusal.reason},
                    {"source", textOrNull(node.origin.location())},
                    {"module", node.origin.modulePath()},
                    {"remedy", refusal.remedy},
                    {"remedy_pass", textOrNull(refusal.remedyPass)}});
            }
        }
    }
    const auto ranked = [](const CpuOperator& each) {
        return json::Object{{"operator", each.partitionerName()},
                            {"calls", each.count},
                            {"ms", each.milliseconds},
                            {"partitions_saved", std::max(each.cost, each.jointCost)},
                            {"together_with", each.partners}};
    };
    return json::Object{{"basis", std::array{"recorded", "built", "predicted"}[indexOf(result.delegation.basis)]},
                        {"partitions", result.delegation.partitions.size()},
                        {"backends", json::array(result.delegation.partitions,
                                                 [](const Partition& each) { return textOrNull(each.backend); })},
                        {"cpu", calls},
                        {"ranking", json::array(result.cpu, ranked)}};
}

json::Text layersJson(const Timeline& timeline, const Metric& loss)
{
    const Metric* ratios = findMetric(timeline, layerRatios);
    const std::map<NodeId, double> own =
        ratios ? std::map<NodeId, double>(ratios->values.begin(), ratios->values.end()) : std::map<NodeId, double>();
    const Program model = timeline.model();
    std::vector<json::Text> layers;
    for (const auto& [id, gain] : loss.values) {
        const Node& node = (model.find(id) ? model : timeline.everything).node(id);
        layers.push_back(
            json::Object{{"node", node.name},
                         {"module", node.origin.modulePath()},
                         {"source", textOrNull(node.origin.location())},
                         {"gain_db", gain},
                         {"sqnr_db", own.contains(id) ? json::Text(own.at(id)) : json::Text()},
                         {"detail", layers.size() < loss.details.size() ? loss.details[layers.size()] : ""}});
    }
    return layers;
}

} // namespace

std::string explanationText(const Timeline& timeline, const Explanation& explanation, bool isWhole)
{
    Page page(isWhole);
    if (const std::vector<Headline> facts = headlines(timeline, explanation); !facts.empty())
        page.heading(joined(facts, ", ", [](const Headline& each) { return each.value + " " + each.label; }) + ".");
    if (const auto run = std::ranges::find(timeline.passes, "run", &PassRun::name);
        run != timeline.passes.end() && !run->facts.note.empty())
        page.add(run->facts.note);
    addFindings(page, explanation, isWhole);
    if (const Source& source = *timeline.initial.source;
        !showsOutcome(timeline) && !explanation.hasDelegation() && !source.isFragment && !source.isPartition())
        page.heading("This model is not lowered yet, so nothing is known about its CPU calls, time or size. Record its "
                     "export with `python -m passlens record --run SCRIPT`, or give --chipset for a prediction.");
    if (!explanation.result.cpu.empty())
        addFallbacks(page, explanation.result);
    if (const Metric* loss = findMetric(timeline, quantizationLoss))
        addAccuracy(page, timeline, *loss);
    if (explanation.hasDelegation() && explanation.result.delegation.basis == Delegation::Basis::Predicted)
        page.heading(fmt::format("The partitions are a prediction for {}. {}", explanation.result.delegation.subject,
                                 explanation.result.delegation.caveat));
    const std::string costs = costSections(timeline);
    return std::move(page).take() + (costs.empty() ? "" : "\n") + withoutControls(costs);
}

json::Object explanationJson(const Timeline& timeline, const Explanation& explanation)
{
    const auto finding = [&](const Diagnosis& each) {
        return json::Object{{"rule", each.finding.rule},
                            {"severity", severityName(each.finding.severity)},
                            {"node", each.node->name},
                            {"module", each.node->origin.modulePath()},
                            {"source", textOrNull(each.source)},
                            {"message", each.finding.message},
                            {"remedy", each.finding.remedy},
                            {"remedy_pass", textOrNull(each.finding.remedyPass)},
                            {"track", textOrNull(each.finding.track)},
                            {"count", each.nodes.size()}};
    };
    json::Object report{{"findings", json::array(explanation.findings, finding)}};
    if (explanation.hasDelegation())
        report.add("delegation", delegationJson(explanation.result));
    if (const Metric* loss = findMetric(timeline, quantizationLoss))
        report.add("accuracy", layersJson(timeline, *loss))
            .add("output_sqnr_db", loss->atOutputs)
            .add("left_in_float", floatOperators(timeline));

    addCostSections(report, timeline);
    return report;
}

} // namespace passlens
