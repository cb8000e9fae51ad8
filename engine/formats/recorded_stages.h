#pragma once

#include "engine/formats/recorded_graphs.h"
#include "engine/graph/stage.h"

#include <map>

namespace passlens::recording {

/// Turns a recording's lines into the stages of the track that `source->model` names.
class Stages {
public:
    Stages(Graphs& graphs, std::shared_ptr<Source> source, const StageSink& sink)
        : m_graphs(graphs)
        , m_source(std::move(source))
        , m_sink(sink)
    {
    }

    void read(json::Value line);
    /// Adds a stage for the pass in which the recording breaks off, if it does.
    void finish();

private:
    void followNesting(json::Value line);
    void readStage(json::Value line);
    void readVerdicts(json::Value verdicts, Stage& stage);
    void readAccuracy(json::Value accuracy, Stage& stage);
    void warnOfOtherTrack(json::Value line);

    Graphs& m_graphs;
    std::shared_ptr<Source> m_source;
    const StageSink& m_sink;
    std::vector<std::pair<std::string, std::string>> m_unfinished; ///< passes that have begun, with their tracks
    std::map<std::string, std::uint32_t> m_tags{{"", 0}}; ///< the partitions, by partitioner and tag
    bool m_hasGraph = false;
    bool m_hasDiverged = false;
};

std::string trackOf(json::Value line);

} // namespace passlens::recording
