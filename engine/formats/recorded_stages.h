#pragma once

#include "engine/formats/recorded_tracks.h"
#include "engine/graph/stage.h"

namespace passlens::recording {

/// Turns a recording's lines into the stages of the track that `source->model` names.
class Stages {
public:
    Stages(Graphs& graphs, const Tracks& tracks, std::shared_ptr<Source> source, const StageSink& sink)
        : m_graphs(graphs)
        , m_tracks(tracks)
        , m_source(std::move(source))
        , m_sink(sink)
    {
    }

    void read(json::Value line, std::size_t number);
    /// Adds a stage for the pass in which the recording breaks off, if it does.
    void finish();

private:
    /// A node of the current graph, or one of the export.
    struct Reference {
        NodeId node{};
        bool isInModel = false;
    };

    void followNesting(json::Value line);
    Stage beginStage(json::Value line) const;
    void readStage(json::Value line, std::size_t number);
    void readOtherTrack(json::Value line);

    // These are in recorded_facts.cpp.
    std::optional<Reference> referenceIn(json::Value record) const;
    void readVerdicts(json::Value line, std::size_t number, Stage& stage);
    bool isRounding(json::Value line) const;
    void readAccuracy(json::Value line, Stage& stage);
    Finding failureIn(json::Value line) const;
    void readFindings(json::Value findings, Stage& stage) const;
    void readMetrics(json::Value metrics, Stage& stage) const;
    void readQuantization(json::Value quantization, Stage& stage) const;

    Graphs& m_graphs;
    const Tracks& m_tracks;
    std::shared_ptr<Source> m_source;
    const StageSink& m_sink;
    std::vector<std::pair<std::string, std::string>> m_unfinished; ///< passes that have begun, with their tracks
    std::unordered_map<std::string, NodeId> m_exportNames;
    std::string m_lastName;
    std::size_t m_partitionCount = 0;
    bool m_hasGraph = false;
    bool m_hasDiverged = false;
    bool m_isQuantized = false;
    bool m_marksExports = false; ///< the recorder is one that also allows for rounding
};

} // namespace passlens::recording
