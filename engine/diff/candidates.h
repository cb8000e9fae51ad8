#pragma once

#include "engine/diff/fingerprints.h"

#include <tuple>

namespace passlens::matcher {

using Vertex = std::uint32_t; // a node's id
constexpr Vertex unmatched = ~Vertex{0};
constexpr std::size_t searchLimit = 48;

/// One of the two programs that are being matched.
struct Half {
    std::vector<Fingerprint> prints;
    std::vector<Vertex> partner = std::vector(prints.size(), unmatched);
    std::vector<std::size_t> matchedInputs = std::vector<std::size_t>(prints.size());

    bool isFree(Vertex vertex) const { return partner[vertex] == unmatched; }

    /// Whether all its inputs are matched. The count only moves forward, so many inputs are not scanned again for each.
    bool isReady(Vertex vertex)
    {
        std::size_t& count = matchedInputs[vertex];
        while (count < prints[vertex].inputs.size() && !isFree(prints[vertex].inputs[count]))
            ++count;
        return count == prints[vertex].inputs.size();
    }
};

/// A pair of nodes that may be one. The greater is the likelier.
struct Candidate {
    double score;
    Vertex a;
    Vertex b;
    int distance; ///< of a and of b from the pair that proposed them
    int otherDistance;

    bool operator<(const Candidate& other) const
    {
        return std::tie(score, other.a, other.b) < std::tie(other.score, a, b);
    }
};

using Direction = std::vector<Vertex> Fingerprint::*;

/// The best few pairs among the unmatched nodes that lie near `start`, a matched node of `before`, and its partner.
std::vector<Candidate> candidatesNear(const Half& before, const Half& after, Vertex start, Direction direction);

} // namespace passlens::matcher
