#include "engine/report/html.h"

#include "engine/layout/layouter.h"
#include "engine/report/html_findings.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace passlens {
namespace {

/// These keep the page to a few megabytes. It says what it leaves out.
constexpr std::size_t mostPictures = 60;
constexpr std::size_t mostRows = 500;

constexpr std::string_view styleSheet = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1b2230; background: #fff; max-width: 1180px; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: 0; overflow-wrap: anywhere } h2 { margin-top: 1.8em } h3 { margin: 1.6em 0 .2em }
table { border-collapse: collapse; width: 100% } th { text-align: left }
td, th { padding: .3em 1em .3em 0; border-bottom: 1px solid #e3e7ed; vertical-align: top }
pre { background: #f1f3f6; padding: 1em; overflow: auto } a { color: #0768bd }
figure { margin: .6em 0 } figure > svg { max-width: 100%; height: auto; border: 1px solid #b4bdc9; border-radius: 6px }
.figures span { display: inline-block; background: #f1f3f6; border-radius: 6px; padding: .5em 1em; margin: 0 .5em .5em 0 }
.figures b { font-size: 1.4em } .message { white-space: pre-wrap } h3 + p { margin-top: 0 }
.card { border: 1px solid #d5dae2; border-left: 4px solid; border-radius: 6px; padding: .6em 1em; margin: .7em 0 }
.card h3 { margin: 0; display: flex; gap: .8em; align-items: baseline; font-size: 1.05em } .card h3 .cost { margin-left: auto }
.card h3, .card p, .card pre { color: #1b2230 } .card p { margin: .3em 0 } .card pre { margin: .4em 0; padding: .5em .8em }
.card .muted { font-weight: normal } summary { cursor: pointer; color: #0768bd } body > details { margin: .8em 0 }
.bar { display: inline-block; width: 90px; height: 8px; background: #e3e7ed; border-radius: 4px; overflow: hidden }
.bar i { display: block; height: 100%; background: #c8480a }
.muted, .note { color: #5d6878 } .warning { color: #946200 } .error { color: #c8480a } .fixed { color: #2a8560 }
)";

class ReportWriter {
public:
    ReportWriter(const TimelinePtr& timeline, std::size_t position, bool foldsSteps, const Progress& progress)
        : m_timeline(*timeline)
        , m_position(position)
        , m_foldsSteps(foldsSteps)
        , m_progress(progress)
        , m_outline(std::make_shared<const Outline>(timeline))
        , m_layouter(m_outline)
    {
        for (const Finding& finding : m_timeline.findings) {
            if (finding.severity != Severity::Note)
                m_positionsThatMatter.insert(finding.position);
        }
    }

    std::string write(std::string_view title, const std::string& lead) &&
    {
        m_html = fmt::format(
            "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
            "<meta name=\"viewport\" content=\"width=device-width\"><title>{0}</title><style>{1}</style>\n"
            "<h1>{0}</h1><p class=\"muted\">{2}. Written by passlens {3}.</p>\n",
            markupEscaped(title), styleSheet, markupEscaped(m_timeline.initial.source->producer), PASSLENS_VERSION);
        m_html += lead;
        if (m_timeline.passes.empty())
            return std::move(m_html) + "</html>\n";
        // Steps that the user asked for are the point of the page. Those of a whole lowering are for looking up.
        m_html += fmt::format("<details{}><summary>Passes and steps</summary>", m_foldsSteps ? "" : " open");
        writePasses();
        for (std::size_t pass = 0; pass < m_timeline.passes.size(); ++pass)
            writeSteps(pass);
        return std::move(m_html) + "</details></html>\n";
    }

private:
    std::string code(NodeId id, const Program& program) const
    {
        return "<code>" + markupEscaped((program.find(id) ? program : m_timeline.everything).node(id).name) + "</code>";
    }

    void writePasses()
    {
        const bool isRecorded =
            std::ranges::any_of(m_timeline.passes, [](const PassRun& pass) { return pass.facts.seconds.has_value(); });
        m_html +=
            fmt::format("<h2>Passes</h2><p class=\"muted\">{}, from {} to {}.{}</p><table><tr><th>Pass<th>Steps{}\n",
                        counted(m_position, "step"), m_timeline.initial.nodeCount(),
                        counted(m_timeline.at(m_position).nodeCount(), "node"),
                        isRecorded ? " Passes that changed nothing are left out." : "",
                        isRecorded ? "<th>Time<th>Largest error in the outputs<th>Source" : "");
        for (std::size_t index = 0; index < m_timeline.passes.size(); ++index) {
            const PassRun& pass = m_timeline.passes[index];
            if (isRecorded && pass.begin == pass.end)
                continue;
            const std::string name = markupEscaped(pass.name);
            m_html += hasSection(pass) ? fmt::format("<tr><td><a href=\"#pass{}\">{}</a>", index, name)
                                       : "<tr class=\"muted\"><td>" + name;
            m_html += fmt::format("<td>{}", pass.end - pass.begin);
            if (isRecorded)
                m_html += fmt::format("<td>{:.0f}&nbsp;ms<td{}>{}<td>{}", 1000 * pass.facts.seconds.value_or(0),
                                      pass.facts.exceedsTolerance ? " class=\"error\"" : "",
                                      !pass.facts.error        ? ""
                                      : *pass.facts.error == 0 ? "none"
                                                               : fmt::format("{:.3g}", *pass.facts.error),
                                      markupEscaped(lastPart(pass.facts.source, '/')));
            m_html += "\n";
        }
        m_html += "</table>";
    }

    bool hasSection(const PassRun& pass) const { return pass.begin < std::min(pass.end, m_position); }

    void writeSteps(std::size_t index)
    {
        const PassRun& pass = m_timeline.passes[index];
        if (!hasSection(pass))
            return;
        m_html += fmt::format("<h2 id=\"pass{}\">{}</h2>\n", index, markupEscaped(pass.name));
        if (!pass.facts.note.empty())
            m_html += "<pre>" + markupEscaped(pass.facts.note) + "</pre>";

        std::map<std::string_view, std::vector<std::size_t>> stepsByKind;
        std::vector<std::string_view> kinds;
        for (std::size_t step = pass.begin; step < std::min(pass.end, m_position); ++step) {
            const Step& each = m_timeline.steps[step];
            const std::string_view kind =
                each.title.empty() ? m_timeline.everything.node(each.subject).shortOperatorName() : each.title;
            stepsByKind[kind].push_back(step);
            if (stepsByKind[kind].size() == 1)
                kinds.push_back(kind);
        }
        for (const std::string_view kind : kinds)
            writeKind(kind, stepsByKind[kind]);
    }

    void writeKind(std::string_view kind, const std::vector<std::size_t>& steps)
    {
        const Step& first = m_timeline.steps[steps.front()];
        // A comparison's reason opens with the title and the count, which the heading has.
        const std::size_t more = first.reason.starts_with(kind) && !first.title.empty() ? first.reason.find(". ") : 0;
        const std::string_view reason =
            more == std::string::npos ? "" : std::string_view(first.reason).substr(more == 0 ? 0 : more + 2);
        m_html += fmt::format("<h3>{} <span class=\"muted\">{}</span></h3><p>{}</p>\n", markupEscaped(kind),
                              steps.size() > 1 ? counted(steps.size(), "time") : "", markupEscaped(reason));
        if (++m_pictures <= (m_positionsThatMatter.contains(steps.front() + 1) ? 4 : 1) * mostPictures)
            m_html += "<figure>" + picture(steps.front()) + "</figure>";
        else
            m_html += "<p class=\"muted\">The picture is left out, to keep the page small.</p>";

        m_html += fmt::format("<details><summary>{}</summary><table>\n", counted(steps.size(), "step"));
        for (const std::size_t step : std::span(steps).first(std::min(steps.size(), mostRows))) {
            const NodeId subject = m_timeline.steps[step].subject;
            const Origin& origin = m_timeline.everything.node(subject).origin;

            m_html += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}\n", step + 1, code(subject, m_timeline.everything),
                                  markupEscaped(origin.modulePath()), markupEscaped(origin.location()));
        }
        m_html += steps.size() > mostRows ? fmt::format("<tr><td>and {} more", steps.size() - mostRows) : "";
        m_html += "</table></details>\n";
    }

    std::string picture(std::size_t step)
    {
        constexpr double tallest = 1200;
        m_progress.report("Drawing", step, m_position);
        Folding folding(m_outline->covers({step, step + 1})
                            ? m_outline
                            : std::make_shared<const Outline>(m_outline->timeline, StepRange{step, step + 1}));
        folding.reveal(Folding::nodesOf(m_timeline.steps[step]));
        const ScenePtr scene = m_layouter.scene({step, step + 1}, folding);
        Rect area = scene->areaOfFirstStep(tallest).value_or(scene->bounds());
        area.height = std::min(area.height, tallest);

        const Metric* metric = metricOfPass(m_timeline, {step, step + 1});
        const Lens lens = metric ? Lens(*scene->outline, scene->comparison->program(Side::After), *metric) : Lens();
        return pictureAround(*scene, area, lens);
    }

    const Timeline& m_timeline;
    std::size_t m_position;
    bool m_foldsSteps;
    const Progress& m_progress;
    OutlinePtr m_outline;
    Layouter m_layouter;
    std::set<std::size_t> m_positionsThatMatter; ///< those with a warning or an error
    std::string m_html;
    std::size_t m_pictures = 0;
};

} // namespace

std::string htmlReport(const TimelinePtr& timeline, std::size_t position, std::string_view title,
                       const CheckOptions& options, const Progress& progress)
{
    const bool isFinal = position == timeline->steps.size();
    Explanation explanation = explain(timeline, options, progress, isFinal ? std::nullopt : std::optional(position));
    std::erase_if(explanation.findings,
                  [&](const Diagnosis& each) { return each.method == 0 && each.finding.position > position; });
    return ReportWriter(timeline, position, timeline->isComparison && showsOutcome(*timeline), progress)
        .write(title, findingsHtml(explanation, progress));
}

std::string htmlReport(const ComparedFiles& both, const TimelinePtr& steps, std::string_view title,
                       const Progress& progress)
{
    return ReportWriter(steps, steps->steps.size(), true, progress).write(title, differenceHtml(both));
}

} // namespace passlens
