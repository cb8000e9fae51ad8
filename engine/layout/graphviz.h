#pragma once

#include <compare>
#include <map>
#include <vector>

namespace passlens {

/// A graph whose ranks are already chosen, and whose edges each lead to the next rank.
struct RankedGraph {
    struct Vertex {
        int rank;
        int width;
        auto operator<=>(const Vertex&) const = default;
    };
    struct Edge {
        int from;
        int to;
        int weight; ///< the heavier, the straighter
        auto operator<=>(const Edge&) const = default;
    };

    std::vector<Vertex> vertices;
    std::vector<Edge> edges;

    auto operator<=>(const RankedGraph&) const = default;
};

/// Has Graphviz's dot order each rank and place it from left to right. Answers are remembered by the graph's
/// structure, so repeated layers cost one call. An object is for one thread, and a lock keeps objects apart, since
/// Graphviz has global state.
class Graphviz {
public:
    /// The centre of each vertex, with the leftmost side at 0. Throws Error if dot is not installed.
    const std::vector<double>& centers(const RankedGraph& graph);
    /// How many layouts dot has computed for this object.
    std::size_t layoutCount() const { return m_known.size(); }

private:
    std::map<RankedGraph, std::vector<double>> m_known;
};

} // namespace passlens
