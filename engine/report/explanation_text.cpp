#include "engine/report/explanation_text.h"

#include "engine/report/cost_sections.h"
#include "engine/report/explanation_parts.h"
#include "engine/report/ranking.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

/// The worst few findings get a paragraph each, and the next few a line.
void addFindings(Page& page, const Explanation& explanation)
{
    constexpr std::size_t mostParagraphs = 5;
    constexpr std::size_t mostRows = 8;
    std::vector<const Diagnosis*> rest;
    std::size_t paragraphs = 0;
    std::size_t notes = 0;
    bool hasUntriedCure = false;
    for (const Diagnosis& each : explanation.findings) {
        if (page.isWhole() || (!each.isMinor() && !each.isSmall() && paragraphs++ < mostParagraphs)) {
            addFinding(page, explanation, each);
            hasUntriedCure = hasUntriedCure || (!each.code().empty() && each.tried().empty());
        } else if (each.isMinor()) {
            ++notes;
        } else {
            rest.push_back(&each);
        }
    }
    if (!rest.empty())
        page.heading(paragraphs > 0 ? "Also:" : "Small findings:");
    for (const Diagnosis* each : page.shown(rest, mostRows))
        page.addVerbatim(findingRow(explanation, *each), 2);
    if (const std::size_t hidden = rest.size() - page.shown(rest, mostRows).size() + notes; hidden + rest.size() > 0)
        page.add(hidden == 0
                     ? "Give --all to see their causes."
                     : fmt::format("Give --all to see {}.", counted(hidden, hidden == notes ? "note" : "more finding")),
                 2);
    if (const Delegation& delegation = explanation.result().delegation; !delegation.curePipeline.empty())
        page.heading(
            fmt::format("One pipeline rewrites {} of the calls on the CPU: program = passlens.run(program, [\"{}\"])",
                        delegation.curedCalls, delegation.curePipeline));
    if (hasUntriedCure && explanation.methods.front().timeline->initial.source->run
        && std::ranges::none_of(explanation.trials, &Trial::isChosen))
        page.heading(
            "A proposed cure has not been tried. `python -m passlens fix SCRIPT` tries the cures, and measures them.");
}

void addAccuracy(Page& page, const Timeline& timeline, const Metric& loss)
{
    page.heading("Quantization. For each layer, how much the outputs' SQNR would gain if that layer stayed in float:");
    const Ranking ranking = rankingOf(loss, timeline, Ranking::By::Node);
    for (const Ranking::Row& row : page.shown(ranking.rows, 5)) {
        page.add(fmt::format("{:+5.1f} dB  {}  {}  {}", std::round(10 * *row.cells[0].number) / 10 + 0.0,
                             row.cells[1].text, timeline.everything.node(row.nodes.front()).origin.modulePath(),
                             row.cells[2].text),
                 2);
    }
    if (const std::vector<std::string> names = floatOperators(timeline); !names.empty())
        page.add("Still in float: " + joined(names) + ".", 2);
}

void addOutputs(Page& page, const OutputQuality& outputs)
{
    const Metric decibels{.unit = Metric::Unit::Decibels};
    std::string text = outputs.sqnr == HUGE_VAL ? "the same" : decibels.text(outputs.sqnr);
    text += " on " + counted(outputs.samples, "input") + ".";
    if (outputs.samples > 1 && outputs.sqnr != HUGE_VAL)
        text += fmt::format(" The worst is sample {}, at {}.", outputs.worstSample, decibels.text(outputs.worstSqnr));
    if (outputs.top1)
        text += fmt::format(" The highest score is in the same place in {} of the rows.", percentText(*outputs.top1));
    if (outputs.divergence)
        text += fmt::format(" The KL divergence is {:.3g}.", *outputs.divergence);
    page.heading("The built program's outputs against the float model's: " + text);
}

void addMetric(Page& page, const Timeline& timeline, const Metric& metric)
{
    page.heading(
        fmt::format("{}{}: {}.", metric.name, metric.isEstimate ? ", an estimate" : "", metric.text(metric.overall())));
    const Ranking ranking = rankingOf(metric, timeline, Ranking::By::Node);
    for (const Ranking::Row& row : page.shown(ranking.rows, 5))
        page.addVerbatim(fmt::format(
            "{:>16}  {}", row.cells[0].text,
            joined(std::span(row.cells).subspan(1), "  ", [](const Ranking::Cell& cell) { return cell.text; })));
}

void addFigures(Page& page, const ExplainedMethod& method)
{
    const Timeline& timeline = *method.timeline;
    if (method.outputs())
        addOutputs(page, *method.outputs());
    if (const Metric* loss = findMetric(timeline, quantizationLoss))
        addAccuracy(page, timeline, *loss);
    for (const Metric& metric : timeline.metrics) {
        if (needsOwnSection(metric))
            addMetric(page, timeline, metric);
    }
    if (const std::string costs = costSections(timeline); !costs.empty())
        page.addVerbatim("\n" + costs);
}

} // namespace

void addFinding(Page& page, const Explanation& explanation, const Diagnosis& diagnosis)
{
    const Finding& finding = diagnosis.finding;
    std::vector<std::string> place{diagnosis.source, finding.title.empty() ? diagnosis.node->name : finding.title};
    if (const std::string module = diagnosis.node->origin.modulePath(); !module.empty() && diagnosis.nodes.size() == 1)
        place.back() += " in " + module;
    place.push_back(diagnosis.nodes.size() == 1 ? ""
                    : finding.title.empty()     ? fmt::format("and {} more", diagnosis.nodes.size() - 1)
                                                : counted(diagnosis.nodes.size(), "call"));
    for (const std::string& part : {explanation.methodOf(diagnosis), finding.track})
        place.push_back(part.empty() ? "" : "in " + part);
    std::erase(place, "");
    page.heading(fmt::format("{}: {}{}{} [{}]", severityName(finding.severity), joined(place),
                             diagnosis.costText().empty() ? "" : ": ", diagnosis.costText(), finding.rule));
    if (diagnosis.line && !diagnosis.line->code.empty())
        page.addVerbatim("| " + elided(diagnosis.line->code, 100), 4);
    page.add(finding.message, 4);
    if (diagnosis.code().empty()) {
        if (!diagnosis.remedy().empty())
            page.add((adviceOf(finding).empty() ? "" : "Advice: ") + diagnosis.remedy(), 4);
        return;
    }
    page.add(fmt::format("{} cure: {} {}", diagnosis.tried().empty() ? "Proposed" : "Tried", diagnosis.remedy(),
                         diagnosis.tried()),
             4);
    page.addVerbatim(page.isNew(diagnosis.code()) ? diagnosis.code() : "# The code is above.", 8);
}

std::string findingRow(const Explanation& explanation, const Diagnosis& diagnosis)
{
    const std::string method = explanation.methodOf(diagnosis);
    const std::string cost = diagnosis.amount().empty()
                                 ? ""
                                 : fmt::format("{:>9} {:>4}  ", diagnosis.amount(),
                                               diagnosis.share() ? percentText(*diagnosis.share()) : "");
    const std::string cure =
        diagnosis.code().empty()
            ? ""
            : ". Cure: " + (diagnosis.passes().empty() ? diagnosis.finding.cure->kind : joined(diagnosis.passes()));
    return elided(fmt::format("{}{}  {}{} [{}]{}", cost,
                              diagnosis.source.empty() ? diagnosis.node->name : diagnosis.source, diagnosis.title(),
                              method.empty() ? "" : ", in " + method, diagnosis.finding.rule, cure),
                  200);
}

void addChecks(Page& page, const Explanation& explanation)
{
    // Methods for which a check says the same share a line.
    std::vector<std::pair<const Check*, std::vector<std::string>>> rows;
    std::map<std::pair<std::string, std::string_view>, std::size_t> places;
    for (const Check& check : explanation.checks) {
        const auto [place, isNew] = places.try_emplace({summaryOf(check, false), check.reason}, rows.size());
        (isNew ? rows.emplace_back(&check, std::vector<std::string>()) : rows[place->second])
            .second.push_back(check.method);
    }
    page.heading(explanation.allClear().empty() ? "What was checked:" : explanation.allClear());
    for (const auto& [check, methods] : page.shown(rows, 12))
        page.add(fmt::format("{}{}. {}", summaryOf(*check, false),
                             explanation.methods.size() > 1 ? ", for " + listed(methods) : "", check->reason),
                 2);
    if (page.shown(rows, 12).size() < rows.size())
        page.add("Give --all to see the other checks.", 2);
}

std::string explanationText(const Explanation& explanation, bool isWhole)
{
    Page page(isWhole);
    if (!explanation.headlines.empty())
        page.heading(
            joined(explanation.headlines, ", ", [](const Headline& each) { return each.value + " " + each.label; })
            + ".");
    addFindings(page, explanation);
    addChecks(page, explanation);
    const ExplainedMethod& first = explanation.methods.front();
    const Delegation& delegation = first.result.delegation;
    const bool hasFailed = std::ranges::any_of(
        explanation.findings, [](const Diagnosis& each) { return each.finding.rule == rules::passFailed; });
    if (first.hasDelegation() && delegation.basis == Delegation::Basis::Predicted)
        page.heading(fmt::format("The partitions are a prediction for {}. {}", delegation.subject, delegation.caveat));
    else if (!showsOutcome(*first.timeline) && first.result.program.source && !hasFailed)
        page.heading("This model is not lowered yet, so nothing is known about its CPU calls, time or size. Record its "
                     "export with `python -m passlens record --run SCRIPT`, or give --chipset for a prediction.");
    const std::span methods = page.shown(explanation.methods, 3);
    for (const ExplainedMethod& method : methods) {
        if (explanation.methods.size() > 1)
            page.heading(
                fmt::format("=== {}{}{}", method.name, method.hasDelegation() ? ": " : "", method.result.summary()));
        addFigures(page, method);
    }
    if (methods.size() < explanation.methods.size())
        page.heading(fmt::format("Give --all or --model to see the figures of {}.",
                                 counted(explanation.methods.size() - methods.size(), "more method")));
    return std::move(page).take();
}

} // namespace passlens
