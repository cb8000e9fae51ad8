// The search that matching.cpp falls back on where a pass has changed something.

#include "engine/diff/candidates.h"

#include <algorithm>
#include <queue>

namespace passlens::matcher {
namespace {

constexpr double tieMargin = 0.75;
constexpr double tiePenalty = 1000;
/// The best few pairs are enough: taking one brings a new search from there.
constexpr std::size_t mostCandidates = 8;

struct Reached {
    Vertex vertex;
    int distance = 0;
    /// How many look-alikes stood beside the way there, as the readers of a weight that layers share do. What tells
    /// those apart from afar is only how each happened to be rewritten, which is no evidence.
    int doubt = 0;
};

/// The unmatched nodes that can be reached from `start` through unmatched nodes, nearest first.
std::vector<Reached> around(const Half& half, Vertex start, Direction direction)
{
    const std::vector<Fingerprint>& prints = half.prints;
    std::vector<Reached> found{{start}};
    for (std::size_t i = 0; i < found.size(); ++i) {
        const Reached from = found[i];
        const std::vector<Vertex>& neighbours = prints[from.vertex].*direction;
        if (neighbours.size() > searchLimit) // a hub says nothing about its neighbours
            continue;
        for (const Vertex next : neighbours) {
            if (found.size() > searchLimit || !half.isFree(next)
                || std::ranges::count(found, next, &Reached::vertex) > 0)
                continue;
            const auto lookAlikes = std::ranges::count_if(neighbours, [&](Vertex other) {
                return other != next && half.isFree(other) && prints[other].above[0] == prints[next].above[0];
            });
            found.push_back({next, from.distance + 1, std::max(from.doubt, static_cast<int>(lookAlikes))});
        }
    }
    found.erase(found.begin());
    // A residual edge is a short cut to the next layer, whose nodes look like nearer ones.
    for (Reached& each : found) {
        each.doubt += std::ranges::any_of(found, [&](const Reached& other) {
            return other.distance < each.distance && prints[other.vertex].signature == prints[each.vertex].signature;
        });
    }
    return found;
}

/// Nothing if the two have too little in common to be one node.
std::optional<double> score(const Half& before, const Half& after, Vertex a, Vertex b)
{
    const Fingerprint& one = before.prints[a];
    const Fingerprint& other = after.prints[b];
    int agreements = 0;
    int conflicts = 0;
    for (std::size_t slot = 0; slot < std::min({one.inputs.size(), other.inputs.size(), searchLimit}); ++slot) {
        if (before.partner[one.inputs[slot]] == other.inputs[slot])
            agreements += before.prints[one.inputs[slot]].users.size() <= 4 ? 12 : 2; // what many read says little
        else if (!before.isFree(one.inputs[slot]) && !after.isFree(other.inputs[slot]))
            ++conflicts;
    }
    const bool sharesUser =
        one.users.size() <= searchLimit && std::ranges::any_of(one.users, [&](Vertex user) {
            return other.users.size() <= searchLimit && std::ranges::count(other.users, before.partner[user]) > 0;
        });
    if (one.signature != other.signature && agreements == 0 && !sharesUser)
        return std::nullopt;

    double total = 8 * (one.signature == other.signature) + std::min(agreements, 24) - 4 * std::min(conflicts, 2)
                   + 3 * sharesUser + 2 * (one.allBelow == other.allBelow);
    for (int depth = 0; depth < Fingerprint::reach; ++depth)
        total += 3 * (one.above[depth] == other.above[depth]) + (one.below[depth] == other.below[depth]);
    if (const Module *module = one.node->origin.owner(), *same = other.node->origin.owner(); module && same)
        total += module->path == same->path ? 2 : -6;
    return total + (one.node->name == other.node->name ? tieMargin / 2 : 0);
}

/// No score() of a pair with this node is higher. It is much quicker to find.
double mostScore(const Half& half, Vertex vertex)
{
    const Fingerprint& print = half.prints[vertex];
    const auto hasMatch = [&](const std::vector<Vertex>& others) {
        return others.size() > searchLimit
               || std::ranges::any_of(others, [&](Vertex other) { return !half.isFree(other); });
    };
    return 8 + 24 * hasMatch(print.inputs) + 3 * hasMatch(print.users) + 2 + 4 * Fingerprint::reach
           + (print.node->origin.module ? 2 : 0) + tieMargin / 2;
}

/// True pairs come in the same order on both sides. One that is near on one side and far on the other, past
/// many good pairs, has reached into the next layer for a node that its own has lost.
void penalizeCrossings(std::vector<Candidate>& candidates)
{
    const auto undoubted =
        std::span(candidates.begin(), std::partition(candidates.begin(), candidates.end(), [](const Candidate& each) {
                      return each.score > -tiePenalty / 2;
                  }));
    for (Candidate& one : undoubted) {
        one.score -= 8.0 * std::ranges::count_if(undoubted, [&](const Candidate& other) {
                         return other.distance > one.distance
                                    ? other.otherDistance < one.otherDistance
                                    : other.distance < one.distance && other.otherDistance > one.otherDistance;
                     });
    }
}

} // namespace

std::vector<Candidate> candidatesNear(const Half& before, const Half& after, Vertex start, Direction direction)
{
    const auto near = around(before, start, direction);
    const auto others = near.empty() ? near : around(after, before.partner[start], direction);
    std::vector<double> limits(others.size());
    std::ranges::transform(others, limits.begin(), [&](const Reached& each) { return mostScore(after, each.vertex); });
    // In a long chain of equal nodes nearly all pairs are in doubt. Those far below the best few are not worth scoring.
    std::priority_queue<double, std::vector<double>, std::greater<>> bestInDoubt;
    std::vector<Candidate> found;
    for (const auto& [a, distance, doubt] : near) {
        const double limit = mostScore(before, a);
        for (std::size_t index = 0; index < others.size(); ++index) {
            const auto& [b, otherDistance, otherDoubt] = others[index];
            const double cost = 2 * (distance + otherDistance) + std::abs(distance - otherDistance) / 2.0
                                + tiePenalty * std::max(doubt, otherDoubt);
            if (bestInDoubt.size() == mostCandidates
                && std::min(limit, limits[index]) - cost < bestInDoubt.top() - tieMargin)
                continue;
            const bool isAlike =
                before.prints[a].label == after.prints[b].label && before.prints[a].mayBe(after.prints[b]);
            const std::optional<double> points = isAlike ? score(before, after, a, b) : std::nullopt;
            if (!points)
                continue;
            found.push_back({*points - cost, a, b, distance, otherDistance});
            if (std::max(doubt, otherDoubt) > 0)
                bestInDoubt.push(*points - cost);
            if (bestInDoubt.size() > mostCandidates)
                bestInDoubt.pop();
        }
    }
    penalizeCrossings(found);
    const auto best = found.begin() + static_cast<std::ptrdiff_t>(std::min(found.size(), mostCandidates));
    std::partial_sort(found.begin(), best, found.end(), [](const Candidate& x, const Candidate& y) { return y < x; });
    std::vector<Candidate> chosen(found.begin(), best);
    for (Candidate& candidate : chosen) {
        const auto isRival = [&](const Candidate& other) {
            return (other.a == candidate.a) != (other.b == candidate.b) && other.score > candidate.score - tieMargin;
        };
        candidate.score -= tiePenalty * std::ranges::count_if(found, isRival);
    }
    return chosen;
}

} // namespace passlens::matcher
