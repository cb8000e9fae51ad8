#include "engine/formats/recorded_stages.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cmath>

namespace passlens::recording {
namespace {

/// How far back the start of a pass is looked for. Python's own stack is no deeper.
constexpr std::ptrdiff_t deepestPass = 1000;

} // namespace

std::string trackOf(json::Value line)
{
    return optionalString(line, "track", "main");
}

void Stages::read(json::Value line)
{
    followNesting(line);
    if (!line.find("stage"))
        return;
    if (trackOf(line) == m_source->model)
        readStage(line);
    else
        warnOfOtherTrack(line);
}

void Stages::followNesting(json::Value line)
{
    if (const auto begun = line.find("begin"))
        m_unfinished.emplace_back(begun->string(), trackOf(line));
    if (const auto ended = line.find("stage")) {
        const auto outermost = m_unfinished.rbegin() + std::min(std::ssize(m_unfinished), deepestPass);
        const auto open = std::find(m_unfinished.rbegin(), outermost, std::pair(ended->string(), trackOf(line)));
        if (open != outermost) // with it go any passes inside it that were left by an exception
            m_unfinished.erase(open.base() - 1, m_unfinished.end());
    }
}

void Stages::finish()
{
    if (!m_hasGraph)
        throw Error("the recording holds no graph");
    if (m_unfinished.empty())
        return;
    const auto& [name, track] = m_unfinished.back();
    const std::string where = track == m_source->model ? "" : " of " + track;
    m_sink(
        {name,
         {},
         {},
         {{"pass-failed", Severity::Error, m_graphs.output(),
           fmt::format("The recording ends inside {}{}: the process died there, or is still running.", name, where)}}});
}

void Stages::readStage(json::Value line)
{
    Stage stage{line["stage"].string()};
    if (line.find("graphs") || !m_hasGraph)
        stage.program = m_graphs.read(line["graphs"], m_source);
    m_hasGraph = true;
    stage.facts.source = optionalString(line, "source");
    stage.facts.seconds = line.find("seconds") ? line["seconds"].number() : 0;
    if (const auto verdicts = line.find("verdicts"))
        readVerdicts(verdicts->object(), stage);
    if (const auto accuracy = line.find("accuracy"))
        readAccuracy(*accuracy, stage);
    if (const auto error = line.find("error")) {
        stage.facts.note = optionalString(*error, "traceback");
        stage.findings.push_back({"pass-failed", Severity::Error, m_graphs.output(),
                                  fmt::format("{} threw {}", stage.name, optionalString(*error, "message"))});
    }
    m_sink(std::move(stage));
}

void Stages::readVerdicts(json::Value verdicts, Stage& stage)
{
    std::size_t onCpu = 0;
    for (const json::Value verdict : verdicts) {
        onCpu += verdict.isNull() ? 1 : 0;
        const auto tag = m_tags.try_emplace(verdict.isNull() ? "" : stage.name + verdict.string(), m_tags.size()).first;
        if (const auto node = m_graphs.find(verdict.key()))
            stage.facts.verdicts.push_back({.node = *node, .partition = tag->second});
    }
    stage.facts.note =
        fmt::format("{} delegated, and {} left on the CPU.", counted(verdicts.size() - onCpu, "node"), onCpu);
}

void Stages::readAccuracy(json::Value accuracy, Stage& stage)
{
    PassFacts& facts = stage.facts;
    facts.note += (facts.note.empty() ? "" : " ") + optionalString(accuracy, "note");
    if (const auto error = accuracy.find("error"))
        facts.error = error->number();
    facts.exceedsTolerance = accuracy.find("exceeds") && accuracy["exceeds"].boolean();
    if (const auto ratios = accuracy.find("sqnr")) {
        Metric& metric = stage.metrics.emplace_back(
            Metric{"SQNR after " + stage.name, Metric::Unit::Decibels, Metric::Combine::Minimum});
        for (const json::Value ratio : ratios->object()) {
            if (const auto node = m_graphs.find(ratio.key()))
                metric.values.emplace_back(*node,
                                           ratio.isNull() || std::isnan(ratio.number()) ? -HUGE_VAL : ratio.number());
        }
    }
    if (!facts.exceedsTolerance)
        return;
    const std::string firstName = optionalString(accuracy, "first");
    const std::optional<NodeId> first = m_graphs.find(firstName);
    std::string message = fmt::format("{} {} the outputs beyond the tolerance.", stage.name,
                                      m_hasDiverged ? "also changed" : "is the first pass that changed");
    message += first ? fmt::format(" The first node that diverges is {}.", firstName) : "";
    message += facts.error ? fmt::format(" The error is now {:.3g}.", *facts.error) : "";
    stage.findings.push_back({"accuracy", Severity::Warning, first.value_or(m_graphs.output()), message});
    m_hasDiverged = true;
}

/// What went wrong in a partition must not go unseen by someone who looks at the whole program.
void Stages::warnOfOtherTrack(json::Value line)
{
    const bool diverges =
        line.find("accuracy") && line["accuracy"].find("exceeds") && line["accuracy"]["exceeds"].boolean();
    if (line.find("error") || diverges)
        m_source->warnings.push_back(fmt::format("{} {} in the track '{}'", line["stage"].string(),
                                                 diverges ? "changed the outputs" : "threw", trackOf(line)));
}

} // namespace passlens::recording
