#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/formats/pt2/pt2.h"
#include "engine/support/json_text.h"

#include <fmt/core.h>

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

/// What happened up to a position of a timeline.
class Report {
public:
    Report(const Timeline& timeline, std::size_t position)
        : m_timeline(timeline)
        , m_steps(std::span(timeline.steps).first(position))
    {
        for (const Finding& finding : timeline.findings) {
            if (finding.position <= position)
                m_findings.push_back(&finding);
        }
        for (const PassRun& pass : timeline.passes) {
            if (pass.begin < position || pass.end <= position)
                m_passes.push_back(&pass);
        }
    }

    json::Object toJson() const
    {
        const auto step = [this](const Step& each) {
            const Touched touched(each);
            return located(each.subject)
                .addString("pass", m_timeline.passes[each.pass].name)
                .addString("reason", each.reason)
                .add("added", json::array(touched.added, json::quoted))
                .add("removed", json::array(touched.removed, json::quoted))
                .add("changed", json::array(touched.changed, json::quoted))
                .text();
        };
        const auto finding = [this](const Finding* each) {
            return located(each->node)
                .addString("rule", each->rule)
                .addString("severity", severityName(each->severity))
                .addString("message", each->message)
                .text();
        };
        std::vector<std::string> declined;
        for (const PassRun* pass : m_passes) {
            for (const Declined& each : pass->declined)
                declined.push_back(
                    located(each.node).addString("pass", pass->name).addString("reason", each.reason).text());
        }
        return json::Object("steps", json::array(m_steps, step))
            .addNumber("total_steps", std::ssize(m_timeline.steps))
            .add("declined", "[" + joined(declined) + "]")
            .add("findings", json::array(m_findings, finding));
    }

    void print() const
    {
        for (const PassRun* pass : m_passes) {
            say(fmt::format("{}: {}", pass->name, counted(pass->end - pass->begin, "step")));
            for (std::size_t i = pass->begin; i < std::min(pass->end, m_steps.size()); ++i) {
                say(fmt::format("  {}. {}", i + 1, m_steps[i].reason));
                const Touched touched(m_steps[i]);
                for (const auto& [mark, names] :
                     {std::pair('-', &touched.removed), {'+', &touched.added}, {'~', &touched.changed}}) {
                    if (!names->empty())
                        say(fmt::format("     {} {}", mark, elided(joined(*names), 110)));
                }
            }
            for (const Declined& each : pass->declined)
                say(fmt::format("  Left {} alone. {}", place(each.node), each.reason));
        }
        if (m_steps.size() < m_timeline.steps.size())
            say(fmt::format("Stopped after step {} of {}.", m_steps.size(), m_timeline.steps.size()));
        for (const Finding* finding : m_findings)
            say(fmt::format("{}: {}: {} [{}]", severityName(finding->severity), place(finding->node), finding->message,
                            finding->rule));
    }

private:
    json::Object located(NodeId id) const
    {
        const Node& node = m_timeline.everything.node(id);
        json::Object object("node", json::quoted(node.name));
        if (node.graph != GraphId::Top)
            object.addString("graph", m_timeline.everything.graph(node.graph).name);
        return object;
    }

    std::string place(NodeId id) const
    {
        const Node& node = m_timeline.everything.node(id);
        const std::optional<SourceLine> line = node.origin.sourceLine();
        return node.name + (node.graph == GraphId::Top ? "" : " in " + m_timeline.everything.graph(node.graph).name)
               + (line ? " (" + line->location() + ")" : "");
    }

    const Timeline& m_timeline;
    std::span<const Step> m_steps;
    std::vector<const Finding*> m_findings;
    std::vector<const PassRun*> m_passes;
};

} // namespace

void run(const Request& request)
{
    const Timeline& timeline = *loadTimeline(request);
    const std::size_t position = finalPosition(request, timeline);
    if (!request.output.empty()) {
        ProgressLine line;
        savePt2(timeline.at(position), request.output, line.progress());
    }

    const Report report(timeline, position);
    if (request.json)
        return fmt::print("{}\n", report.toJson().text());
    report.print();
    if (!request.output.empty())
        say("Saved " + request.output);
}

} // namespace passlens::cli
