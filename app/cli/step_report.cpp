#include "app/cli/step_report.h"

#include "app/cli/terminal.h"
#include "engine/graph/history.h"
#include "engine/support/error.h"

#include <fmt/format.h>

#include <algorithm>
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

bool hasRun(const PassRun& pass, std::size_t position)
{
    return pass.begin < position || pass.end <= position;
}

json::Text passReport(const PassRun& pass)
{
    json::Object object{{"name", pass.name}};
    object.add("steps", pass.end - pass.begin);
    if (pass.facts.seconds)
        object.add("source", pass.facts.source).add("seconds", *pass.facts.seconds);
    if (pass.facts.error)
        object.add("error", *pass.facts.error);
    if (!pass.facts.callers.empty())
        object.add("run_by", pass.facts.callers.back());
    if (!pass.facts.note.empty())
        object.add("note", pass.facts.note);
    return object;
}

void printStep(const Step& step, std::size_t number)
{
    say(fmt::format("  {}. {}", number, step.reason));
    const std::vector<std::string_view> statements = split(step.code, ';');
    for (std::size_t line = 0; line < statements.size() && !step.code.empty(); ++line)
        say(fmt::format("     {:11} {}", line == 0 ? "In PyTorch:" : "", trimmed(statements[line])));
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
    json::Object object{{"node", node.name}};
    if (node.graph != GraphId::Top)
        object.add("graph", program.graph(node.graph).name);
    return object;
}

std::string placeOf(const Program& program, const Node& node)
{
    const std::string line = node.origin.location();
    return node.name + (node.graph == GraphId::Top ? "" : " in " + program.graph(node.graph).name)
           + (line.empty() ? "" : " (" + line + ")");
}

json::Object& addSteps(json::Object& report, const Timeline& timeline, std::size_t position)
{
    const Program& program = timeline.everything;
    const auto step = [&](const Step& each) {
        const Touched touched(each);
        return located(program, *versionAt(timeline, each.subject, &each - timeline.steps.data() + 1))
            .add("pass", timeline.passes[each.pass].name)
            .add("reason", each.reason)
            .add("code", each.code.empty() ? json::Text() : each.code)
            .add("added", touched.added)
            .add("removed", touched.removed)
            .add("changed", touched.changed);
    };
    std::vector<json::Text> passes;
    std::vector<json::Text> declined;
    std::vector<json::Text> findings;
    for (const PassRun& pass : timeline.passes) {
        if (!hasRun(pass, position))
            continue;
        passes.push_back(passReport(pass));
        for (const Declined& each : pass.declined)
            declined.push_back(
                located(program, program.node(each.node)).add("pass", pass.name).add("reason", each.reason));
    }
    for (const Finding& finding : timeline.findings) {
        if (finding.position <= position)
            findings.push_back(located(program, *versionOf(timeline, finding))
                                   .add("rule", finding.rule)
                                   .add("severity", severityName(finding.severity))
                                   .add("message", finding.message)
                                   .add("pass", timeline.passName(finding)));
    }
    return report.add("passes", passes)
        .add("steps", json::array(std::span(timeline.steps).first(position), step))
        .add("total_steps", std::ssize(timeline.steps))
        .add("declined", declined)
        .add("findings", findings);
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
                        !facts.error        ? ""
                        : *facts.error == 0 ? ", outputs unchanged"
                                            : fmt::format(", outputs off by up to {:.3g}", *facts.error),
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
            say(fmt::format("{}: {}: {} [{}{}{}]", severityName(finding.severity),
                            placeOf(program, *versionOf(timeline, finding)), finding.message, finding.rule,
                            timeline.passName(finding).empty() ? "" : ", ", timeline.passName(finding)));
    }
}

} // namespace passlens::cli
