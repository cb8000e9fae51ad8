#include "engine/formats/recording/tracks.h"

#include "engine/support/text.h"

#include <algorithm>
#include <span>

namespace passlens::recording {
namespace {

constexpr std::string_view partitionWord = " partition ";

/// How far back the start of a pass is looked for. Python's own stack is no deeper.
constexpr std::ptrdiff_t deepestPass = 1000;
constexpr std::size_t mostCallers = 8;

bool isPartition(const std::string& track)
{
    return track.find(partitionWord) != std::string::npos;
}

} // namespace

bool endsLowering(json::Value stage)
{
    const std::string name = stage["stage"].string();
    return (name.starts_with("to_edge") || name == "to_backend") && !stage.find("error") && !stage.find("threw");
}

void Tracks::note(const Line& line)
{
    const json::Value json = line.json();
    if (const auto begun = json.find("begin"))
        m_unfinished.push_back({begun->string(), trackOf(json)});
    if (json.find("stage")) {
        noteStage(line);
    } else if (json.find("built")) {
        noteProgram(line);
    } else if (json.find("check") || json.find("outputs")) {
        m_models[modelOf(trackOf(json))].results.push_back(&line);
    } else if (json.find("etdump")) {
        if (const auto track = m_lastMethods.find(optionalString(json, "method", "forward"));
            track != m_lastMethods.end())
            m_models[track->second].profiles.push_back(&line);
    }
}

void Tracks::noteStage(const Line& line)
{
    const json::Value json = line.json();
    const std::string track = trackOf(json);
    const auto outermost = m_unfinished.rbegin() + std::min(std::ssize(m_unfinished), deepestPass);
    if (const auto open = std::find(m_unfinished.rbegin(), outermost, Pass{json["stage"].string(), track});
        open != outermost) // with it go any passes inside it that were left by an exception
        m_unfinished.erase(open.base() - 1, m_unfinished.end());
    if (const std::optional<json::Value> verdicts = json.find("verdicts")) {
        m_lastPartitioner = {modelOf(track), line.number};
        for (const json::Value verdict : verdicts->object()) {
            if (!verdict.isNull())
                m_takers[std::string(verdict.key())].push_back(m_lastPartitioner);
        }
    } else if (!isPartition(track) && (endsLowering(json) || json.find("error") || json.find("root"))) {
        m_takers.clear();
    }
    if (const std::optional<json::Value> graphs = json.find("graphs"))
        noteGraphs(track, *graphs);

    Model& model = m_models[modelOf(track)];
    StageLine& stage = model.stages.emplace_back(StageLine{&line});
    for (const Pass& caller : std::span(m_unfinished).last(std::min<std::size_t>(m_unfinished.size(), deepestPass))) {
        if (caller.track == track && stage.callers.size() < mostCallers)
            stage.callers.push_back(caller.name);
    }
    model.method = optionalString(json, "method", model.method);
    model.isLowered = model.isLowered || json.find("verdicts") || endsLowering(json);
    model.ranksLayers = model.ranksLayers || json.find("quantization");
}

void Tracks::noteGraphs(const std::string& name, json::Value graphs)
{
    const auto [track, isNew] = m_tracks.try_emplace(name, Track{name});
    track->second.graphs = graphs;
    if (isNew)
        m_names.push_back(name);
    if (!isNew || !isPartition(name) || partitioned().empty())
        return;
    std::vector<std::string> calls;
    for (const json::Value record : m_graphs.records(graphs)) {
        if (optionalString(record, "op") == "call_function" && optionalString(record, "target") != getItemTarget)
            calls.push_back(record["name"].string());
    }
    const Partitioner partitioner = claim(calls);
    track->second.model = partitioner.model;
    m_models[partitioner.model].partitions.push_back(name);
    for (const std::string& call : calls)
        m_calls.try_emplace({partitioner.line, call}, name);
}

/// ExecuTorch partitions every method before it runs a backend, and then lowers them in the same order. So a new
/// partition comes from the first partitioner that took its calls and is still waiting for them.
Tracks::Partitioner Tracks::claim(const std::vector<std::string>& calls)
{
    std::optional<Partitioner> first;
    for (const std::string& call : calls) {
        std::list<Partitioner>& takers = m_takers[call];
        if (takers.empty() || (first && takers.front().line != first->line))
            continue;
        first = takers.front();
        takers.pop_front();
    }
    return first.value_or(m_lastPartitioner);
}

void Tracks::noteProgram(const Line& line)
{
    m_lastMethods.clear();
    for (const json::Value method : line.json()["built"]["methods"].object()) {
        Model& model = m_models[optionalString(method, "track")];
        if (model.built == &line) // two methods may be the same export
            continue;
        m_lastMethods[method.key()] = optionalString(method, "track");
        model.method = method.key();
        model.built = &line;
        model.builtMethod = method;
        model.profiles.clear();
    }
}

const Tracks::Model& Tracks::factsOf(const std::string& track) const
{
    static const Model unknown;
    const auto found = m_models.find(modelOf(track));
    return found == m_models.end() ? unknown : found->second;
}

std::optional<json::Value> Tracks::lastGraphs(const std::string& track) const
{
    const auto found = m_tracks.find(track);
    return found == m_tracks.end() ? std::nullopt : found->second.graphs;
}

const std::string& Tracks::modelOf(const std::string& track) const
{
    const auto found = m_tracks.find(track);
    return found == m_tracks.end() ? track : found->second.model;
}

std::vector<Partition> Tracks::partitionsOf(const std::string& model) const
{
    const std::vector<std::string>& own = factsOf(model).partitions;
    const auto partitionIn = [](const std::string& track) {
        return Partition{.backend = track.substr(0, track.find(partitionWord)), .track = track};
    };

    std::vector<Partition> partitions;
    std::map<std::string, json::Value> modules;
    const std::optional<json::Value> graphs = lastGraphs(model);
    for (const json::Value record : graphs ? m_graphs.records(*graphs) : std::vector<json::Value>()) {
        const std::string target = optionalString(record, "target");
        if (optionalString(record, "op") == "get_attr")
            modules.insert_or_assign(record["name"].string(), record);
        if (!target.ends_with("executorch_call_delegate") || !record.find("args") || record["args"].size() == 0)
            continue;
        const json::Value first = *record["args"].begin();
        const auto module = modules.find(first.isObject() ? optionalString(first, "node") : "");
        Partition& partition = partitions.emplace_back();
        if (module == modules.end())
            continue;
        // A recording that names no track has them in the order of the lowered modules' numbers.
        const auto number = numberIn<std::size_t>(lastPart(optionalString(module->second, "target"), '_'));
        partition =
            partitionIn(optionalString(module->second, "track", number < own.size() && number ? own[*number] : ""));
        partition.backend = optionalString(module->second, "backend", partition.backend);
    }
    if (partitions.empty()) // the lowering did not finish
        std::ranges::transform(own, std::back_inserter(partitions), partitionIn);
    return partitions;
}

std::string Tracks::trackWith(const std::string& call, std::size_t partitionerLine) const
{
    const auto found = m_calls.find({partitionerLine, call});
    return found == m_calls.end() ? "" : found->second;
}

} // namespace passlens::recording
