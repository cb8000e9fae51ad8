#pragma once

#include "engine/formats/recorded_graphs.h"

#include <map>
#include <set>

namespace passlens::recording {

std::string trackOf(json::Value line);

/// The tracks of a recording: its models, and the partitions that were cut out of each.
class Tracks {
public:
    explicit Tracks(const Graphs& graphs)
        : m_graphs(graphs)
    {
    }

    /// Takes every line in order, once the tables hold what it refers to.
    void note(json::Value line, std::size_t number);

    const std::vector<std::string>& names() const { return m_names; }
    /// The model that a partition is cut from, or else the track itself.
    const std::string& modelOf(const std::string& track) const;
    /// The last model that a partitioner saw. Empty if none ran.
    const std::string& lowered() const { return m_lowered; }
    /// Whether the recorder ranked the layers of its quantization.
    bool ranksLayers(const std::string& track) const { return m_ranked.contains(track); }
    /// A model's partitions, in the order in which they run.
    std::vector<Partition> partitionsOf(const std::string& model) const;
    /// The track that holds a call, among those cut out by the partitioner at that line. Empty if there is none.
    std::string trackWith(const std::string& call, std::size_t partitionerLine) const;

private:
    struct Track {
        std::string model;
        std::optional<json::Value> graphs; ///< the last
    };

    const Graphs& m_graphs;
    std::vector<std::string> m_names;
    std::map<std::string, Track> m_tracks;
    std::set<std::string> m_ranked;
    std::string m_lowered;
    std::size_t m_partitionerLine = 0;
    std::map<std::pair<std::size_t, std::string>, std::string> m_calls; ///< by partitioner and name, their tracks
};

} // namespace passlens::recording
