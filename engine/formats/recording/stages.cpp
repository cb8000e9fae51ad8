#include "engine/formats/recording/stages.h"

#include "engine/graph/rules.h"
#include "engine/support/text.h"

#include <algorithm>
#include <utility>

namespace passlens::recording {
namespace {

/// Many scripts try a strict export first, catch its error, and export the same model without that option.
bool isCuredByRetry(const Tracks::StageLine& failure, const std::vector<Tracks::StageLine>& stages)
{
    const std::optional<json::Value> cure = failure.line->json()["error"].find("cure");
    const auto next = std::ranges::upper_bound(stages, failure.line->number, {},
                                               [](const Tracks::StageLine& each) { return each.line->number; });
    return cure && optionalString(*cure, "kind") == "export-without-strict" && next != stages.end()
           && isSet(next->line->json(), "retry");
}

} // namespace

void Stages::read(const Tracks::StageLine& line)
{
    if (trackOf(line.line->json()) == m_source->model)
        readStage(line);
    else if (m_hasGraph && m_source->wholeModel.empty())
        readPartition(line.line->json());
}

void Stages::reportUnfinished()
{
    if (m_tracks.unfinished().empty())
        return;
    const auto& [name, track] = m_tracks.unfinished().back();
    const std::string where = track == m_source->model ? "" : " of " + track;
    m_sink(
        {name,
         {},
         {},
         {{rules::passFailed, Severity::Error, m_graphs.output(),
           fmt::format("The recording ends inside {}{}: the process died there, or is still running.", name, where)}}});
}

Stage Stages::beginStage(const Tracks::StageLine& line) const
{
    using Phase = PassFacts::Phase;
    const json::Value json = line.line->json();
    Stage stage{json["stage"].string()};
    stage.isInsideBackend = !m_source->wholeModel.empty();
    PassFacts& facts = stage.facts;
    facts.source = optionalString(json, "source");
    facts.seconds = optionalNumber(json, "seconds").value_or(0);
    facts.callers = line.callers;
    if (stage.name == "to_executorch" || std::ranges::count(facts.callers, "to_executorch") > 0)
        facts.phase = Phase::Building;
    else if (json.find("root"))
        facts.phase = Phase::Export;
    else if (endsLowering(json))
        facts.phase = Phase::Lowering;
    return stage;
}

void Stages::readStage(const Tracks::StageLine& line)
{
    const json::Value json = line.line->json();
    Stage stage = beginStage(line);
    if (json.find("graphs") || !m_hasGraph)
        stage.program = m_graphs.read(json["graphs"], m_source);
    if (!std::exchange(m_hasGraph, true) || stage.facts.phase == PassFacts::Phase::Export) {
        m_export = m_graphs.last();
        m_exportNames = m_graphs.names();
    }
    if (json.find("verdicts"))
        readVerdicts(json, line.line->number, stage);
    if (json.find("error") && !isCuredByRetry(line, m_tracks.factsOf(m_source->model).stages))
        readFailure(json, stage);
    if (json.find("accuracy"))
        readAccuracy(json, stage);
    if (const auto findings = json.find("findings"))
        readFindings(findings->array(), stage);
    if (const auto metrics = json.find("metrics"))
        readMetrics(metrics->array(), m_graphs.names(), stage.metrics, stage.modelMetrics);
    if (const auto quantization = json.find("quantization"))
        readQuantization(*quantization, stage);
    m_sink(std::move(stage));
}

/// What went wrong in a partition must not go unseen by someone who looks at the whole program. A partition's nodes
/// keep the names that they had in the whole graph.
void Stages::readPartition(json::Value line)
{
    Stage stage{.name = line["stage"].string(), .isOfPartition = true};
    if (line.find("error"))
        readFailure(line, stage);
    if (const auto accuracy = line.find("accuracy"); accuracy && isSet(*accuracy, "exceeds"))
        stage.findings.push_back({rules::accuracy, Severity::Warning,
                                  m_graphs.find(optionalString(*accuracy, "first")).value_or(m_graphs.output()),
                                  fmt::format("{} changed the outputs of a partition.", stage.name)});
    if (const auto findings = line.find("findings"))
        readFindings(findings->array(), stage);
    if (const auto graphs = line.find("graphs"))
        m_partitionGraphs.insert_or_assign(trackOf(line), *graphs);
    if (const auto metrics = line.find("metrics"); metrics && m_partitionGraphs.contains(trackOf(line))) {
        NodesByName exported;
        for (const json::Value node : m_graphs.records(m_partitionGraphs.at(trackOf(line)))) {
            if (const auto origin = m_exportNames.find(optionalString(node, "origin")); origin != m_exportNames.end())
                exported.emplace(node["name"].string(), origin->second);
        }
        readMetrics(metrics->array(), exported, stage.modelMetrics, stage.modelMetrics);
    }
    for (std::vector<Finding>* findings : {&stage.findings, &stage.modelFindings}) {
        for (Finding& finding : *findings)
            finding.track = trackOf(line);
    }
    if (!stage.findings.empty() || !stage.modelFindings.empty() || !stage.modelMetrics.empty())
        m_sink(std::move(stage));
}

} // namespace passlens::recording
