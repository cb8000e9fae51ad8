#include "engine/report/html_findings.h"

#include "engine/graph/history.h"
#include "engine/layout/picture.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

constexpr std::size_t mostFindingPictures = 4;
constexpr std::size_t mostFindings = 200;
constexpr std::size_t mostRankedRows = 20;

std::string tableHtml(std::string_view title, const Ranking& ranking)
{
    if (ranking.rows.empty())
        return {};
    std::string html = fmt::format("<h2>{}</h2><table><tr><th>{}\n", markupEscaped(title),
                                   joined(ranking.columns, "<th>", markupEscaped));
    for (const Ranking::Row& row : std::span(ranking.rows).first(std::min(ranking.rows.size(), mostRankedRows)))
        html += "<tr><td>"
                + joined(row.cells, "<td>", [](const Ranking::Cell& cell) { return markupEscaped(cell.text); }) + "\n";
    if (ranking.rows.size() > mostRankedRows)
        html += fmt::format("<tr><td class=\"muted\" colspan=\"3\">and {} more", ranking.rows.size() - mostRankedRows);
    return html + "</table>\n";
}

/// A finding that a pass caused is drawn at its step, and any other in the user's model.
std::string pictureOf(const TimelinePtr& timeline, const Explanation& explanation, const Finding& finding)
{
    const std::size_t position = finding.position;
    const bool isAtStep = position > 0 && timeline->steps[position - 1].pass == finding.pass;
    const std::size_t shown = timeline->isComparison                 ? timeline->modelPosition
                              : timeline->initial.find(finding.node) ? 0
                                                                     : timeline->steps.size();
    const StepRange range = isAtStep ? StepRange{position - 1, position} : StepRange{shown, shown};
    const auto outline = std::make_shared<const Outline>(timeline, range);
    const Program program = timeline->at(range.to);
    const NodeId node =
        isAtStep ? finding.node : counterparts(*timeline, program)[indexOf(finding.node)].value_or(finding.node);
    Folding folding(outline);
    folding.reveal({node});
    const ScenePtr scene = Layouter(outline).scene(range, folding);
    const Scene::Item* item = scene->itemOf(node);
    const CheckResult& result = explanation.result;
    const Lens lens = finding.rule == "cpu-fallback" ? Lens(*outline, program, result.delegation, {}) : Lens();
    return item ? "<figure>" + pictureAround(*scene, item->rect, lens, item) + "</figure>" : "";
}

std::string findingHtml(const Timeline& timeline, const Diagnosis& each)
{
    const Finding& finding = each.finding;
    const std::string module = each.node->origin.modulePath();
    const std::string_view pass = timeline.passName(finding);
    std::string html =
        fmt::format("<h3><span class=\"{0}\">{0}</span> {1} <span class=\"muted\">{2}</span></h3><p "
                    "class=\"muted\"><code>{3}</code>{4}{5}{6}</p>",
                    severityName(finding.severity), markupEscaped(each.source), markupEscaped(finding.rule),
                    markupEscaped(each.node->name), module.empty() ? "" : " in " + markupEscaped(module),
                    each.nodes.size() > 1 ? ", and " + counted(each.nodes.size() - 1, "more node") : "",
                    pass.empty() ? "" : ", found at " + markupEscaped(pass));
    if (!each.code.empty())
        html += "<pre>" + markupEscaped(each.code) + "</pre>";
    html += "<p class=\"message\">" + markupEscaped(finding.message) + "</p>";
    return html + (finding.remedy.empty() ? "" : "<p><b>Remedy:</b> " + markupEscaped(finding.remedy) + "</p>");
}

} // namespace

std::string pictureAround(const Scene& scene, Rect area, const Lens& lens, const Scene::Item* selected)
{
    constexpr double margin = 110;
    constexpr double leastWidth = 560;
    area = area.grown(margin).united({area.centerX() - leastWidth / 2, area.y, leastWidth, 0});
    return toSvg(Picture(scene, {.area = area, .selected = selected, .lenses = {nullptr, &lens}}));
}

std::string findingsHtml(const TimelinePtr& timeline, const Explanation& explanation, const Progress& progress)
{
    std::string html =
        "<p class=\"figures\">"
        + joined(headlines(*timeline, explanation), "",
                 [](const Headline& each) { return fmt::format("<span><b>{}</b> {}</span>", each.value, each.label); })
        + "</p><h2>Findings</h2>";
    const std::vector<Diagnosis>& findings = explanation.findings;
    if (findings.empty())
        html += "<p class=\"muted\">No problem was found.</p>";
    std::size_t pictures = 0;
    std::string rest;
    for (std::size_t index = 0; index < std::min(findings.size(), mostFindings); ++index) {
        const Diagnosis& each = findings[index];
        const bool isRepeat = index > 0 && findings[index - 1].finding.message == each.finding.message;
        if (pictures == mostFindingPictures || isRepeat) {
            rest += findingHtml(*timeline, each) + "\n";
            continue;
        }
        progress.report("Drawing", pictures++, mostFindingPictures);
        html += findingHtml(*timeline, each) + pictureOf(timeline, explanation, each.finding) + "\n";
    }
    if (findings.size() > mostFindings)
        rest += fmt::format("<p class=\"muted\">And {} more.</p>", findings.size() - mostFindings);
    if (!rest.empty())
        html += fmt::format("<details><summary>{}</summary>{}</details>\n",
                            counted(findings.size() - pictures, "more finding"), rest);

    html += tableHtml("Operators on the CPU", rankingOf(explanation.result));
    if (explanation.hasDelegation())
        html += "<p class=\"muted\">"
                + markupEscaped(explanation.result.delegation.subject + ". " + explanation.result.delegation.caveat)
                + "</p>";
    for (const Metric& metric : timeline->metrics) {
        if (!metric.isEstimate)
            html += tableHtml(metric.name, rankingOf(metric, *timeline, Ranking::By::Node));
    }
    return html;
}

} // namespace passlens
