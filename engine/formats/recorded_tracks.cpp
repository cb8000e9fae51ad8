#include "engine/formats/recorded_tracks.h"

#include "engine/support/text.h"

#include <algorithm>

namespace passlens::recording {
namespace {

constexpr std::string_view partitionWord = " partition ";

} // namespace

std::string trackOf(json::Value line)
{
    return optionalString(line, "track", "main");
}

void Tracks::note(json::Value line, std::size_t number)
{
    if (!line.find("stage"))
        return;
    const std::string name = trackOf(line);
    if (line.find("quantization"))
        m_ranked.insert(name);
    if (line.find("verdicts")) {
        m_lowered = modelOf(name);
        m_partitionerLine = number;
    }
    const std::optional<json::Value> graphs = line.find("graphs");
    if (!graphs)
        return;
    const bool isPartition = name.find(partitionWord) != std::string::npos && !m_lowered.empty();
    const auto [track, isNew] = m_tracks.try_emplace(name, Track{isPartition ? m_lowered : name});
    track->second.graphs = graphs;
    if (isNew)
        m_names.push_back(name);
    for (const json::Value record : isNew&& isPartition ? m_graphs.records(*graphs) : std::vector<json::Value>()) {
        if (optionalString(record, "op") == "call_function" && optionalString(record, "target") != getItemTarget)
            m_calls.try_emplace({m_partitionerLine, record["name"].string()}, name);
    }
}

const std::string& Tracks::modelOf(const std::string& track) const
{
    const auto found = m_tracks.find(track);
    return found == m_tracks.end() ? track : found->second.model;
}

std::vector<Partition> Tracks::partitionsOf(const std::string& model) const
{
    std::vector<std::string> own = m_names;
    std::erase_if(own, [&](const std::string& name) { return name == model || modelOf(name) != model; });
    const auto partitionIn = [](const std::string& track) {
        return Partition{.backend = track.substr(0, track.find(partitionWord)), .track = track};
    };

    std::vector<Partition> partitions;
    std::map<std::string, json::Value> modules;
    const auto track = m_tracks.find(model);
    for (const json::Value record :
         track == m_tracks.end() ? std::vector<json::Value>() : m_graphs.records(*track->second.graphs)) {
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
