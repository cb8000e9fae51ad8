#include "engine/report/html_findings.h"

#include "engine/graph/history.h"
#include "engine/layout/picture.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

constexpr std::size_t mostFindingPictures = 4;
constexpr std::size_t mostOpenCards = 8;
constexpr std::size_t mostFindings = 200;

std::string folded(std::string_view summary, const std::string& html)
{
    return html.empty() ? ""
                        : fmt::format("<details><summary>{}</summary>{}</details>\n", markupEscaped(summary), html);
}

std::string section(std::string_view title, const std::string& html)
{
    return html.empty() ? "" : fmt::format("<h2>{}</h2>{}", markupEscaped(title), html);
}

std::string tableHtml(const Ranking& ranking, std::size_t mostRows = 20)
{
    if (ranking.rows.empty())
        return {};
    std::string html = fmt::format("<table><tr><th>{}\n", joined(ranking.columns, "<th>", markupEscaped));
    for (const Ranking::Row& row : std::span(ranking.rows).first(std::min(ranking.rows.size(), mostRows)))
        html += "<tr><td>"
                + joined(row.cells, "<td>", [](const Ranking::Cell& cell) { return markupEscaped(cell.text); }) + "\n";
    if (ranking.rows.size() > mostRows)
        html += fmt::format("<tr><td class=\"muted\" colspan=\"3\">and {} more", ranking.rows.size() - mostRows);
    return html + "</table>\n";
}

/// A finding that a pass caused is drawn at its step, and any other in the user's model.
std::string pictureOf(const ExplainedMethod& method, const Finding& finding)
{
    const TimelinePtr& timeline = method.timeline;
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
    const Lens lens =
        ruleOf(finding).lens == "delegation" ? Lens(*outline, program, method.result.delegation, {}) : Lens();
    return item ? "<figure>" + pictureAround(*scene, item->rect, lens, item) + "</figure>" : "";
}

std::string cardHtml(const Explanation& explanation, const Diagnosis& each, bool isFixed, const std::string& picture)
{
    const Finding& finding = each.finding;
    const std::string method = explanation.methodOf(each);
    const std::string bar =
        each.share() && !each.amount().empty()
            ? fmt::format(R"( <span class="bar"><i style="width: {:.0f}%"></i></span>)", 100 * *each.share())
            : "";
    std::string html = fmt::format(
        R"(<div class="card {}"><h3>{} <code>{}</code> <span class="muted">{} {}{}</span><span class="cost">{}{}</span></h3>)",
        isFixed          ? "fixed"
        : each.isSmall() ? "note"
                         : severityName(finding.severity),
        markupEscaped(each.title()), markupEscaped(each.source), severityName(finding.severity),
        markupEscaped(finding.rule), method.empty() ? "" : ", in " + markupEscaped(method), each.costText(), bar);
    if (each.line && !each.line->code.empty())
        html += "<pre>" + markupEscaped(each.line->code) + "</pre>";
    html += "<p>" + markupEscaped(each.cause()) + "</p>";
    if (!each.remedy().empty() && !isFixed)
        html += fmt::format("<p>{} {}</p>",
                            each.code().empty()    ? ""
                            : each.tried().empty() ? "<b>Proposed cure:</b>"
                                                   : "<b>Tried cure:</b>",
                            markupEscaped(each.remedy() + " " + each.tried()));
    if (!each.code().empty() && !isFixed)
        html += "<pre>" + markupEscaped(each.code()) + "</pre>";
    const std::string module = each.node->origin.modulePath();
    const std::string_view pass = explanation.methods[each.method].timeline->passName(finding);
    return html
           + folded("Details",
                    fmt::format(R"(<p class="muted"><code>{}</code>{}{}{}</p><p class="message">{}</p>{})",
                                markupEscaped(each.node->name), module.empty() ? "" : " in " + markupEscaped(module),
                                each.nodes.size() > 1 ? ", and " + counted(each.nodes.size() - 1, "more node") : "",
                                pass.empty() ? "" : ", found at " + markupEscaped(pass), markupEscaped(finding.message),
                                picture))
           + "</div>\n";
}

/// With a `progress`, the first few have a picture.
std::string cardsHtml(const Explanation& explanation, const std::vector<Diagnosis>& findings,
                      const Progress* progress = nullptr, bool areFixed = false)
{
    std::string open;
    std::string rest;
    for (std::size_t index = 0; index < std::min(findings.size(), mostFindings); ++index) {
        const Diagnosis& each = findings[index];
        const bool hasPicture = progress && index < mostFindingPictures;
        if (hasPicture)
            progress->report("Drawing", index, mostFindingPictures);
        (index < mostOpenCards ? open : rest) += cardHtml(
            explanation, each, areFixed, hasPicture ? pictureOf(explanation.methods[each.method], each.finding) : "");
    }
    if (findings.size() > mostFindings)
        rest += fmt::format("<p class=\"muted\">And {} more.</p>", findings.size() - mostFindings);
    return open + folded(counted(findings.size() - std::min(findings.size(), mostOpenCards), "more finding"), rest);
}

Ranking checkTable(const Explanation& explanation)
{
    Ranking table{{"Check", "How, or why not"}};
    for (const Check& check : explanation.checks)
        table.rows.push_back({{{summaryOf(check, explanation.methods.size() > 1)}, {check.reason}}});
    return table;
}

/// With a column for each metric that was measured.
Ranking sourceTable(const Explanation& explanation)
{
    std::vector<const Metric*> metrics;
    Ranking table{{"Source line", "CPU calls"}};
    for (const Metric& metric : explanation.methods.front().timeline->metrics) {
        if (!metric.pass && (!metric.isEstimate || needsOwnSection(metric)) && metric.name != largestTensor
            && metric.name != layerRatios) {
            metrics.push_back(&metric);
            table.columns.push_back(metric.name + (metric.isEstimate ? " (estimate)" : ""));
        }
    }
    table.columns.emplace_back("Code");
    for (const LineFigures& line : explanation.lines) {
        Ranking::Row row{{{line.line.location()}, {line.cpuCalls == 0 ? "" : std::to_string(line.cpuCalls)}}};
        for (const Metric* metric : metrics)
            row.cells.push_back(
                {line.metrics.contains(metric->name) ? metric->text(line.metrics.at(metric->name)) : ""});
        const bool hasFigures = std::ranges::any_of(std::span(row.cells).subspan(1),
                                                    [](const Ranking::Cell& cell) { return !cell.text.empty(); });
        row.cells.push_back({elided(line.line.code, 70)});
        if (hasFigures)
            table.rows.push_back(std::move(row));
    }
    return table;
}

std::string rankingsHtml(const ExplainedMethod& method, const std::string& suffix)
{
    const Delegation& delegation = method.result.delegation;
    std::string html;
    if (!method.result.cpu.empty())
        html += folded("Operators on the CPU" + suffix,
                       tableHtml(rankingOf(method.result)) + "<p class=\"muted\">"
                           + markupEscaped(delegation.subject + ". " + delegation.caveat) + "</p>");
    for (const Metric& metric : method.timeline->metrics) {
        if (!metric.isEstimate || needsOwnSection(metric))
            html += folded(metric.name + suffix, tableHtml(rankingOf(metric, *method.timeline, Ranking::By::Node)));
    }
    return html;
}

} // namespace

std::string pictureAround(const Scene& scene, Rect area, const Lens& lens, const Scene::Item* selected)
{
    constexpr double margin = 110;
    constexpr double leastWidth = 560;
    area = area.grown(margin).united({area.centerX() - leastWidth / 2, area.y, leastWidth, 0});
    return toSvg(Picture(scene, {.area = area, .selected = selected, .lenses = {nullptr, &lens}}));
}

std::string findingsHtml(const Explanation& explanation, const Progress& progress)
{
    constexpr std::size_t mostMethods = 8;
    const auto figure = [](const Headline& each) {
        return fmt::format("<span><b>{}</b> {}</span>", each.value, markupEscaped(each.label));
    };
    const std::string allClear = explanation.allClear();
    std::string html = "<p class=\"figures\">" + joined(explanation.headlines, "", figure) + "</p>";
    html += section("Findings", (allClear.empty() ? "" : "<p>" + allClear + "</p>")
                                    + cardsHtml(explanation, explanation.findings, &progress));
    html += section("Source lines", tableHtml(sourceTable(explanation), 12));
    html += section("What was checked", tableHtml(checkTable(explanation)));
    for (const ExplainedMethod& method :
         std::span(explanation.methods).first(std::min(explanation.methods.size(), mostMethods)))
        html += rankingsHtml(method, explanation.methods.size() > 1 ? ", in " + method.name : "");
    return html;
}

std::string differenceHtml(const ComparedFiles& both)
{
    const Difference& difference = both.difference;
    const auto caveat = [](const std::string& text) { return "<p class=\"muted\">" + markupEscaped(text) + "</p>"; };
    return tableHtml(outcomeTable(difference))
           + section("Fixed", cardsHtml(both.before, difference.fixed, nullptr, true))
           + section("New", cardsHtml(both.after, difference.added))
           + section("Remaining", cardsHtml(both.after, difference.remaining)) + joined(difference.caveats, "", caveat)
           + section("Source lines", tableHtml(lineTable(difference)))
           + section("What was checked afterwards", tableHtml(checkTable(both.after)));
}

} // namespace passlens
