#include "engine/formats/recorded_stages.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <utility>

namespace passlens::recording {
namespace {

/// How far back the start of a pass is looked for. Python's own stack is no deeper.
constexpr std::ptrdiff_t deepestPass = 1000;
/// ExecuTorch wraps passes in this one. Recordings that do not look inside it have the real pass just before.
constexpr std::string_view adapterName = "_ExportedProgramGraphPassAdapter";

} // namespace

void Stages::read(json::Value line, std::size_t number)
{
    followNesting(line);
    if (!line.find("stage"))
        return;
    m_isQuantized = m_isQuantized || line["stage"].string() == "convert_pt2e";
    m_marksExports = m_marksExports || line.find("root");
    if (trackOf(line) == m_source->model)
        readStage(line, number);
    else
        readOtherTrack(line);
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

Stage Stages::beginStage(json::Value line) const
{
    using Phase = PassFacts::Phase;
    constexpr std::size_t mostCallers = 8;
    Stage stage{line["stage"].string()};
    stage.isInsideBackend = m_tracks.modelOf(m_source->model) != m_source->model;
    PassFacts& facts = stage.facts;
    facts.source = optionalString(line, "source");
    facts.seconds = line.find("seconds") ? line["seconds"].number() : 0;
    for (const auto& [name, track] : std::span(m_unfinished).first(std::min(m_unfinished.size(), mostCallers))) {
        if (track == m_source->model && name != adapterName)
            facts.callers.push_back(name);
    }
    const bool isExport = stage.name.starts_with("export") || stage.name == "draft_export";
    if (stage.name == "to_executorch" || std::ranges::count(facts.callers, "to_executorch") > 0)
        facts.phase = Phase::Building;
    else if (m_marksExports ? line.find("root").has_value() : isExport)
        facts.phase = Phase::Export;
    else if ((stage.name.starts_with("to_edge") || stage.name == "to_backend") && !line.find("error"))
        facts.phase = Phase::Lowering;
    if (stage.name == adapterName && !m_lastName.empty())
        stage.name = m_lastName;
    return stage;
}

void Stages::readStage(json::Value line, std::size_t number)
{
    Stage stage = beginStage(line);
    m_lastName = stage.name;
    if (line.find("graphs") || !m_hasGraph)
        stage.program = m_graphs.read(line["graphs"], m_source);
    if (!std::exchange(m_hasGraph, true) || stage.facts.phase == PassFacts::Phase::Export)
        m_exportNames = m_graphs.names();
    if (line.find("verdicts"))
        readVerdicts(line, number, stage);
    if (const auto error = line.find("error")) {
        stage.facts.note = optionalString(*error, "traceback");
        stage.findings.push_back(failureIn(line));
    }
    if (line.find("accuracy"))
        readAccuracy(line, stage);
    if (const auto findings = line.find("findings"))
        readFindings(findings->array(), stage);
    if (const auto metrics = line.find("metrics"))
        readMetrics(metrics->array(), stage);
    if (const auto quantization = line.find("quantization"))
        readQuantization(*quantization, stage);
    m_sink(std::move(stage));
}

/// What went wrong in a partition must not go unseen by someone who looks at the whole program.
void Stages::readOtherTrack(json::Value line)
{
    const std::string track = trackOf(line);
    const std::optional<json::Value> accuracy = line.find("accuracy");
    const bool diverges =
        accuracy && accuracy->find("exceeds") && (*accuracy)["exceeds"].boolean() && !isRounding(line);
    Stage stage{line["stage"].string()};
    if (line.find("error") || diverges)
        m_source->warnings.push_back(
            fmt::format("{} {} in the track '{}'", stage.name, diverges ? "changed the outputs" : "threw", track));
    const auto isSerious = [](json::Value finding) { return optionalString(finding, "severity") != "note"; };
    if (const auto findings = line.find("findings");
        findings && m_tracks.modelOf(track) == track && track != m_tracks.modelOf(m_source->model)) {
        for (const json::Value finding : findings->array()) {
            if (isSerious(finding))
                m_source->warnings.push_back(
                    fmt::format("the track '{}' has the finding {}", track, optionalString(finding, "rule")));
        }
    }
    if (!m_hasGraph || m_tracks.modelOf(track) != m_source->model)
        return;
    // A partition's nodes keep the names that they had in the whole graph.
    if (const auto error = line.find("error")) {
        stage.facts.note = optionalString(*error, "traceback");
        stage.findings.push_back(failureIn(line));
    }
    if (diverges)
        stage.findings.push_back({"accuracy", Severity::Warning,
                                  m_graphs.find(optionalString(*accuracy, "first")).value_or(m_graphs.output()),
                                  fmt::format("{} changed the outputs of a partition.", stage.name)});
    if (const auto findings = line.find("findings"))
        readFindings(findings->array(), stage);
    for (std::vector<Finding>* findings : {&stage.findings, &stage.modelFindings}) {
        for (Finding& finding : *findings)
            finding.track = track;
    }
    if (!stage.findings.empty() || !stage.modelFindings.empty())
        m_sink(std::move(stage));
}

} // namespace passlens::recording
