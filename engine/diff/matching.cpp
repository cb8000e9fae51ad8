// Matches the nodes of two graphs by growing outwards from what is already matched, starting at the anchors.
// Evidence always comes from a matched neighbour, and that is what keeps equal layers apart.
//
// 1. Sure steps. Downwards: the only node on each side with one signature and the same inputs. Upwards: the nodes
//    that a matched pair reads through one argument, if they and what lies above them look alike.
// 2. Where those run out, a pass has changed something. A short search through the unmatched nodes on both sides
//    scores the pairs near the edge of what is matched. The best pair of all is taken, and step 1 runs again from it.
//    A pair waits the longer the more rivals it has, since a sure step from elsewhere usually settles it.
// 3. A node that is left is paired with one of the same name, operator and recorded origin. That finds a chain of
//    calls on constants after a pass that changed the arguments of each.
// 4. Nodes that nothing leads to, such as equal assertions, are paired in order.

#include "engine/diff/matching.h"

#include "engine/diff/candidates.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <utility>

namespace passlens {
namespace {

using namespace matcher;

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
        pairNamesakes();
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

    std::uint64_t twinKey(const Half& half, Vertex vertex) const
    {
        std::uint64_t key = half.prints[vertex].signature;
        for (const Vertex input : half.prints[vertex].inputs)
            key = hashed(key, &half == &m_a ? m_a.partner[input] : input);
        return key;
    }

    bool canMatch(Vertex a, Vertex b) const
    {
        return m_a.isFree(a) && m_b.isFree(b) && m_a.prints[a].mayBe(m_b.prints[b]);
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
                if (twins.a.size() == 1 && twins.b.size() == 1 && canMatch(twins.a[0], twins.b[0]))
                    match(twins.a[0], twins.b[0]);
                continue;
            }
            const std::vector<Vertex>& inputs = m_a.prints[m_upwards.back()].inputs;
            const std::vector<Vertex>& others = m_b.prints[m_a.partner[m_upwards.back()]].inputs;
            m_upwards.pop_back();
            for (std::size_t slot = 0; inputs.size() == others.size() && slot < inputs.size(); ++slot) {
                const Vertex a = inputs[slot];
                const Vertex b = others[slot];
                if (canMatch(a, b) && m_a.prints[a].above == m_b.prints[b].above)
                    match(a, b);
            }
        }
    }

    void grow()
    {
        while (true) {
            takeSureSteps();
            for (const Vertex a : std::exchange(m_edge, {})) {
                for (const auto direction : {&Fingerprint::users, &Fingerprint::inputs}) {
                    for (const Candidate& candidate : candidatesNear(m_a, m_b, a, direction))
                        m_candidates.push(candidate);
                }
            }
            while (!m_candidates.empty() && !(m_a.isFree(m_candidates.top().a) && m_b.isFree(m_candidates.top().b)))
                m_candidates.pop();
            if (m_candidates.empty())
                return;
            match(m_candidates.top().a, m_candidates.top().b);
        }
    }

    void pairNamesakes()
    {
        const auto keyOf = [](const Half& half, Vertex vertex) -> std::uint64_t {
            const Fingerprint& print = half.prints[vertex];
            return print.node && print.origin != 0 && half.isFree(vertex)
                       ? hashedText(hashed(print.label, print.origin), print.node->name)
                       : 0;
        };
        std::unordered_map<std::uint64_t, Vertex> later;
        for (Vertex b = 0; b < m_b.prints.size(); ++b)
            later.emplace(keyOf(m_b, b), b);
        later.erase(0);
        for (Vertex a = 0; !later.empty() && a < m_a.prints.size(); ++a) {
            const auto found = later.find(keyOf(m_a, a));
            if (found != later.end() && m_b.isFree(found->second)
                && m_a.prints[a].node->value->text() == m_b.prints[found->second].node->value->text())
                match(a, found->second);
        }
        grow();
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
            rest, [&](Vertex b) { return canMatch(a, b) && m_b.prints[b].allBelow == m_a.prints[a].allBelow; });
        if (found == rest.end()
            && !m_a.prints[a].inputs.empty()) // the same call of the same inputs, read by others now
            found = std::ranges::find_if(rest, [&](Vertex b) { return canMatch(a, b); });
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

Matching matchNodes(const Program& before, const Program& after, const Provenance& provenance)
{
    Matching matching = matchAnchors(before, after, provenance);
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

    const auto withOrigins = [](std::vector<Fingerprint> prints, const std::vector<std::uint64_t>& origins) {
        for (std::size_t id = 0; id < origins.size(); ++id)
            prints[id].origin = origins[id];
        return prints;
    };
    Matcher matcher(
        withOrigins(fingerprints(before, graphKeys, anchorKeys, provenance.keepsWeightNames), provenance.before),
        withOrigins(fingerprints(after, laterGraphKeys, laterAnchorKeys, provenance.keepsWeightNames),
                    provenance.after));
    const std::vector<Vertex>& partners = matcher.run(matching, before);
    for (std::size_t id = 0; id < partners.size(); ++id) {
        if (partners[id] != unmatched)
            matching.nodes[id] = static_cast<NodeId>(partners[id]);
    }
    return matching;
}

} // namespace passlens
