// Matches the nodes of two graphs by growing outwards from what is already matched, starting at the anchors.
// Evidence always comes from a matched neighbour, and that is what keeps equal layers apart.
//
// 1. Sure steps. Downwards: the only node on each side with one signature and the same inputs. Upwards: the nodes
//    that a matched pair reads through one argument, if they and what lies above them look alike.
// 2. Where those run out, a pass has changed something. A short search through the unmatched nodes on both sides
//    scores the pairs near the edge of what is matched. The best pair of all is taken, and step 1 runs again from it.
//    A pair waits the longer the more rivals it has, since a sure step from elsewhere usually settles it.
// 3. Nodes that nothing leads to, such as equal assertions, are paired in order.

#include "engine/diff/matching.h"

#include "engine/diff/fingerprints.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <utility>

namespace passlens {
namespace {

using Vertex = std::uint32_t; // a node's id
constexpr Vertex unmatched = ~Vertex{0};
constexpr std::size_t searchLimit = 48;
constexpr double tieMargin = 0.75;
constexpr double tiePenalty = 1000;

struct Reached {
    Vertex vertex;
    int distance = 0;
    /// How many look-alikes stood beside the way there, as the readers of a weight that layers share do. What tells
    /// those apart from afar is only how each happened to be rewritten, which is no evidence.
    int doubt = 0;
};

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

    /// The unmatched nodes that can be reached from `start` through unmatched nodes, nearest first.
    std::vector<Reached> around(Vertex start, std::vector<Vertex> Fingerprint::* direction) const
    {
        std::vector<Reached> found{{start}};
        for (std::size_t i = 0; i < found.size(); ++i) {
            const Reached from = found[i];
            const std::vector<Vertex>& neighbours = prints[from.vertex].*direction;
            if (neighbours.size() > searchLimit) // a hub says nothing about its neighbours
                continue;
            for (const Vertex next : neighbours) {
                if (found.size() > searchLimit || !isFree(next)
                    || std::ranges::count(found, next, &Reached::vertex) > 0)
                    continue;
                const auto lookAlikes = std::ranges::count_if(neighbours, [&](Vertex other) {
                    return other != next && isFree(other) && prints[other].above[0] == prints[next].above[0];
                });
                found.push_back({next, from.distance + 1, std::max(from.doubt, static_cast<int>(lookAlikes))});
            }
        }
        found.erase(found.begin());
        // A residual edge is a short cut to the next layer, whose nodes look like nearer ones.
        for (Reached& each : found) {
            each.doubt += std::ranges::any_of(found, [&](const Reached& other) {
                return other.distance < each.distance
                       && prints[other.vertex].signature == prints[each.vertex].signature;
            });
        }
        return found;
    }
};

class Matcher {
public:
    Matcher(std::vector<Fingerprint> before, std::vector<Fingerprint> after)
        : m_a{std::move(before)}
        , m_b{std::move(after)}
    {
    }

    const std::vector<Vertex>& run(const Matching& anchors, const Program& before)
    {
        for (Vertex b = 0; b < anchors.nodes.size(); ++b) {
            if (anchors.nodes[b])
                match(indexOf(*anchors.nodes[b]), b);
            else if (m_b.prints[b].node && m_b.prints[b].inputs.empty())
                m_ready[m_b.prints[b].signature].b.push_back(b);
        }
        grow();
        for (const Graph& graph : before.graphs) {
            for (const NodeId id : graph.nodes)
                pairLeftover(indexOf(id));
        }
        return m_b.partner;
    }

private:
    /// Nodes with one signature and the same inputs, all of which are matched.
    struct Twins {
        std::vector<Vertex> a;
        std::vector<Vertex> b;
        std::size_t firstFree = 0; ///< in b
    };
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

    std::uint64_t twinKey(const Half& half, Vertex vertex) const
    {
        std::uint64_t key = half.prints[vertex].signature;
        for (const Vertex input : half.prints[vertex].inputs)
            key = hashed(key, &half == &m_a ? m_a.partner[input] : input);
        return key;
    }

    void match(Vertex a, Vertex b)
    {
        m_a.partner[a] = b;
        m_b.partner[b] = a;
        m_upwards.push_back(a);
        m_edge.push_back(a);
        for (const auto& [half, vertex, list] : {std::tuple(&m_a, a, &Twins::a), {&m_b, b, &Twins::b}}) {
            for (const Vertex user : half->prints[vertex].users) {
                if (!half->isFree(user) || !half->isReady(user))
                    continue;
                Twins& twins = m_ready[twinKey(*half, user)];
                (twins.*list).push_back(user);
                m_downwards.push_back(&twins);
            }
        }
    }

    void takeSureSteps()
    {
        while (!m_downwards.empty() || !m_upwards.empty()) {
            if (!m_downwards.empty()) {
                const Twins& twins = *m_downwards.back();
                m_downwards.pop_back();
                if (twins.a.size() == 1 && twins.b.size() == 1 && m_a.isFree(twins.a[0]) && m_b.isFree(twins.b[0]))
                    match(twins.a[0], twins.b[0]);
                continue;
            }
            const std::vector<Vertex>& inputs = m_a.prints[m_upwards.back()].inputs;
            const std::vector<Vertex>& others = m_b.prints[m_a.partner[m_upwards.back()]].inputs;
            m_upwards.pop_back();
            for (std::size_t slot = 0; inputs.size() == others.size() && slot < inputs.size(); ++slot) {
                const Vertex a = inputs[slot];
                const Vertex b = others[slot];
                if (m_a.isFree(a) && m_b.isFree(b) && m_a.prints[a].above == m_b.prints[b].above)
                    match(a, b);
            }
        }
    }

    /// Nothing if the two have too little in common to be one node.
    std::optional<double> score(Vertex a, Vertex b) const
    {
        const Fingerprint& one = m_a.prints[a];
        const Fingerprint& other = m_b.prints[b];
        int agreements = 0;
        int conflicts = 0;
        for (std::size_t slot = 0; slot < std::min({one.inputs.size(), other.inputs.size(), searchLimit}); ++slot) {
            if (m_a.partner[one.inputs[slot]] == other.inputs[slot])
                agreements += m_a.prints[one.inputs[slot]].users.size() <= 4 ? 12 : 2; // what many read says little
            else if (!m_a.isFree(one.inputs[slot]) && !m_b.isFree(other.inputs[slot]))
                ++conflicts;
        }
        const bool sharesUser =
            one.users.size() <= searchLimit && std::ranges::any_of(one.users, [&](Vertex user) {
                return other.users.size() <= searchLimit && std::ranges::count(other.users, m_a.partner[user]) > 0;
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

    /// True pairs come in the same order on both sides. One that is near on one side and far on the other, past
    /// many good pairs, has reached into the next layer for a node that its own has lost.
    static void penalizeCrossings(std::vector<Candidate>& candidates)
    {
        const auto undoubted = std::span(
            candidates.begin(), std::partition(candidates.begin(), candidates.end(),
                                               [](const Candidate& each) { return each.score > -tiePenalty / 2; }));
        for (Candidate& one : undoubted) {
            one.score -= 8.0 * std::ranges::count_if(undoubted, [&](const Candidate& other) {
                             return other.distance > one.distance
                                        ? other.otherDistance < one.otherDistance
                                        : other.distance < one.distance && other.otherDistance > one.otherDistance;
                         });
        }
    }

    void propose(Vertex start, std::vector<Vertex> Fingerprint::* direction)
    {
        const auto near = m_a.around(start, direction);
        const auto others = near.empty() ? near : m_b.around(m_a.partner[start], direction);
        std::vector<Candidate> found;
        for (const auto& [a, distance, doubt] : near) {
            for (const auto& [b, otherDistance, otherDoubt] : others) {
                const double cost = 2 * (distance + otherDistance) + std::abs(distance - otherDistance) / 2.0
                                    + tiePenalty * std::max(doubt, otherDoubt);
                if (const auto points = m_a.prints[a].label == m_b.prints[b].label ? score(a, b) : std::nullopt)
                    found.push_back({*points - cost, a, b, distance, otherDistance});
            }
        }
        penalizeCrossings(found);
        // The best few are enough: taking one brings a new search from there.
        const auto best = found.begin() + std::min<std::ptrdiff_t>(std::ssize(found), 8);
        std::partial_sort(found.begin(), best, found.end(),
                          [](const Candidate& x, const Candidate& y) { return y < x; });
        for (Candidate candidate : std::span(found.begin(), best)) {
            const auto isRival = [&](const Candidate& other) {
                return (other.a == candidate.a) != (other.b == candidate.b)
                       && other.score > candidate.score - tieMargin;
            };
            candidate.score -= tiePenalty * std::ranges::count_if(found, isRival);
            m_candidates.push(candidate);
        }
    }

    void grow()
    {
        while (true) {
            takeSureSteps();
            for (const Vertex a : std::exchange(m_edge, {})) {
                propose(a, &Fingerprint::users);
                propose(a, &Fingerprint::inputs);
            }
            while (!m_candidates.empty() && !(m_a.isFree(m_candidates.top().a) && m_b.isFree(m_candidates.top().b)))
                m_candidates.pop();
            if (m_candidates.empty())
                return;
            match(m_candidates.top().a, m_candidates.top().b);
        }
    }

    void pairLeftover(Vertex a)
    {
        if (!m_a.isFree(a) || !m_a.isReady(a))
            return;
        Twins& twins = m_ready[twinKey(m_a, a)];
        while (twins.firstFree < twins.b.size() && !m_b.isFree(twins.b[twins.firstFree]))
            ++twins.firstFree;
        const auto rest =
            std::span(twins.b).subspan(twins.firstFree, std::min(searchLimit, twins.b.size() - twins.firstFree));
        auto found = std::ranges::find_if(
            rest, [&](Vertex b) { return m_b.isFree(b) && m_b.prints[b].allBelow == m_a.prints[a].allBelow; });
        if (found == rest.end()
            && !m_a.prints[a].inputs.empty()) // the same call of the same inputs, read by others now
            found = rest.begin();
        if (found == rest.end())
            return;
        match(a, *found);
        grow();
    }

    Half m_a;
    Half m_b;
    std::unordered_map<std::uint64_t, Twins> m_ready;
    std::vector<const Twins*> m_downwards;
    std::vector<Vertex> m_upwards; ///< these and m_edge are matched nodes of m_a that are yet to be looked at
    std::vector<Vertex> m_edge;
    std::priority_queue<Candidate> m_candidates;
};

} // namespace

Matching matchNodes(const Program& before, const Program& after)
{
    Matching matching = matchAnchors(before, after);
    // Keys are the earlier program's ids, plus one.
    std::vector<std::uint64_t> graphKeys(before.graphs.size());
    std::vector<std::uint64_t> laterGraphKeys(after.graphs.size());
    for (std::size_t graph = 0; graph < graphKeys.size(); ++graph)
        graphKeys[graph] = graph + 1;
    for (std::size_t graph = 0; graph < after.graphs.size(); ++graph)
        laterGraphKeys[graph] = matching.graphs[graph] ? indexOf(*matching.graphs[graph]) + 1 : ~graph;
    std::vector<std::uint64_t> anchorKeys(before.nodes.size());
    std::vector<std::uint64_t> laterAnchorKeys(after.nodes.size());
    for (std::size_t id = 0; id < after.nodes.size(); ++id) {
        if (const std::optional<NodeId> partner = matching.nodes[id])
            laterAnchorKeys[id] = anchorKeys[indexOf(*partner)] = indexOf(*partner) + 1;
    }

    Matcher matcher(fingerprints(before, graphKeys, anchorKeys), fingerprints(after, laterGraphKeys, laterAnchorKeys));
    const std::vector<Vertex>& partners = matcher.run(matching, before);
    for (std::size_t id = 0; id < partners.size(); ++id) {
        if (partners[id] != unmatched)
            matching.nodes[id] = static_cast<NodeId>(partners[id]);
    }
    return matching;
}

} // namespace passlens
