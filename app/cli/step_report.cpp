#include "app/cli/step_report.h"

#include "app/cli/terminal.h"
#include "engine/report/html.h"
#include "engine/support/error.h"
#include "engine/support/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace passlens::cli {
namespace {

/// The names of the nodes that a step touched.
struct Touched {
    std::vector<std::string_view> added;
    std::vector<std::string_view> removed;
    std::vector<std::string_view> changed;

    explicit Touched(const Step& step)
    {
        for (const Edit& edit : step.edits)
            (!edit.before  ? added
             : !edit.after ? removed
                           : changed)
                .push_back((edit.after ? edit.after : edit.before)->name);
    }
};

/// A node as it was called when `step` was taken.
const Node& versionAt(const Timeline& timeline, NodeId id, const Step* step)
{
    if (step && timeline.isComparison) {
        for (const std::vector<Edit>* edits : {&step->edits, &timeline.passes[step->pass].renames}) {
            if (const auto edit = std::ranges::find(*edits, id, &Edit::id); edit != edits->end())
                return edit->after ? *edit->after : *edit->before;
        }
        for (std::size_t pass = step->pass; pass-- > 0;) {
            const std::vector<Edit>& renames = timeline.passes[pass].renames;
            if (const auto edit = std::ranges::find(renames, id, &Edit::id); edit != renames.end())
                return *edit->after;
        }
    }
    return timeline.everything.node(id);
}

const Node& nodeOf(const Timeline& timeline, const Finding& finding)
{
    return versionAt(timeline, finding.node, finding.position > 0 ? &timeline.steps[finding.position - 1] : nullptr);
}

bool hasRun(const PassRun& pass, std::size_t position)
{
    return pass.begin < position || pass.end <= position;
}

std::string passReport(const PassRun& pass)
{
    const auto number = [](double value) {
        return std::isfinite(value) ? pythonFloat(value) : json::quoted(pythonFloat(value));
    };
    json::Object object("name", json::quoted(pass.name));
    object.addNumber("steps", static_cast<std::int64_t>(pass.end - pass.begin));
    if (pass.facts.seconds)
        object.addString("source", pass.facts.source).add("seconds", number(*pass.facts.seconds));
    if (pass.facts.error)
        object.add("error", number(*pass.facts.error));
    if (!pass.facts.note.empty())
        object.addString("note", pass.facts.note);
    return object.text();
}

void printStep(const Step& step, std::size_t number)
{
    say(fmt::format("  {}. {}", number, step.reason));
    const Touched touched(step);
    for (const auto& [mark, names] :
         {std::pair('-', &touched.removed), {'+', &touched.added}, {'~', &touched.changed}}) {
        if (!names->empty())
            say(fmt::format("     {} {}", mark, elided(joined(*names), 110)));
    }
}

} // namespace

json::Object located(const Program& program, const Node& node)
{
    json::Object object("node", json::quoted(node.name));
    if (node.graph != GraphId::Top)
        object.addString("graph", program.graph(node.graph).name);
    return object;
}

std::string placeOf(const Program& program, const Node& node)
{
    const std::optional<SourceLine> line = node.origin.sourceLine();
    return node.name + (node.graph == GraphId::Top ? "" : " in " + program.graph(node.graph).name)
           + (line ? " (" + line->location() + ")" : "");
}

json::Object& addSteps(json::Object& report, const Timeline& timeline, std::size_t position)
{
    const Program& program = timeline.everything;
    const auto step = [&](const Step& each) {
        const Touched touched(each);
        return located(program, versionAt(timeline, each.subject, &each))
            .addString("pass", timeline.passes[each.pass].name)
            .addString("reason", each.reason)
            .add("added", json::array(touched.added, json::quoted))
            .add("removed", json::array(touched.removed, json::quoted))
            .add("changed", json::array(touched.changed, json::quoted))
            .text();
    };
    std::vector<std::string> passes;
    std::vector<std::string> declined;
    std::vector<std::string> findings;
    for (const PassRun& pass : timeline.passes) {
        if (!hasRun(pass, position))
            continue;
        passes.push_back(passReport(pass));
        for (const Declined& each : pass.declined)
            declined.push_back(located(program, program.node(each.node))
                                   .addString("pass", pass.name)
                                   .addString("reason", each.reason)
                                   .text());
    }
    for (const Finding& finding : timeline.findings) {
        if (finding.position <= position)
            findings.push_back(located(program, nodeOf(timeline, finding))
                                   .addString("rule", finding.rule)
                                   .addString("severity", severityName(finding.severity))
                                   .addString("message", finding.message)
                                   .addString("pass", timeline.passes[finding.pass].name)
                                   .text());
    }
    return report.add("passes", "[" + joined(passes) + "]")
        .add("steps", json::array(std::span(timeline.steps).first(position), step))
        .addNumber("total_steps", std::ssize(timeline.steps))
        .add("declined", "[" + joined(declined) + "]")
        .add("findings", "[" + joined(findings) + "]");
}

void printSteps(const Timeline& timeline, std::size_t position)
{
    const Program& program = timeline.everything;
    for (const PassRun& pass : timeline.passes) {
        if (!hasRun(pass, position))
            continue;
        const PassFacts& facts = pass.facts;
        say(fmt::format("{}: {}{}{}{}", pass.name, counted(pass.end - pass.begin, "step"),
                        facts.seconds ? fmt::format(", {:.0f} ms", 1000 * *facts.seconds) : "",
                        facts.error ? fmt::format(", error {:.3g}", *facts.error) : "",
                        facts.source.empty() ? "" : ", " + facts.source));
        std::set<std::string_view> kinds;
        for (std::size_t i = pass.begin; i < std::min(pass.end, position); ++i) {
            if (timeline.steps[i].title.empty() || kinds.insert(timeline.steps[i].title).second)
                printStep(timeline.steps[i], i + 1);
        }
        for (const Declined& each : pass.declined)
            say(fmt::format("  Left {} alone. {}", placeOf(program, program.node(each.node)), each.reason));
    }
    if (position < timeline.steps.size())
        say(fmt::format("Stopped after step {} of {}.", position, timeline.steps.size()));
    for (const Finding& finding : timeline.findings) {
        if (finding.position <= position)
            say(fmt::format("{}: {}: {} [{}, {}]", severityName(finding.severity),
                            placeOf(program, nodeOf(timeline, finding)), finding.message, finding.rule,
                            timeline.passes[finding.pass].name));
    }
}

void writeReport(const Request& request, const TimelinePtr& timeline, std::size_t position)
{
    if (request.report.empty())
        return;
    for (const std::string& file : {request.file, request.otherFile, request.output}) {
        if (std::error_code ignored; std::filesystem::equivalent(request.report, file, ignored))
            throw Error("{}: the report would overwrite this model", request.report);
    }
    const auto name = [](const std::string& file) { return std::filesystem::path(file).filename().string(); };
    const std::string title = name(request.file) + (request.otherFile.empty() ? "" : " to " + name(request.otherFile));
    saveFile(request.report, htmlReport(timeline, position, title, ProgressLine().progress()));
}

} // namespace passlens::cli
