#include "engine/diff/fingerprints.h"
#include "engine/diff/matching.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace passlens {
namespace {

using Key = std::string_view (*)(const Node&);

/// Tracing numbers these afresh, so one name may be another tensor afterwards.
bool isNumberedByTracing(std::string_view name)
{
    return std::ranges::any_of(std::array{"_constant", "lifted_", "_frozen_param"},
                               [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

std::string_view inputName(const Node& node)
{
    return node.op == Node::Op::Placeholder && !isNumberedByTracing(node.target) ? node.target : std::string_view();
}

std::string_view bodyName(const Node& node)
{
    return node.body ? node.target : std::string_view();
}

std::string_view anyBody(const Node& node)
{
    return node.body ? "body" : "";
}

void matchByOrigin(const Program& before, const Program& after, const Provenance& provenance, Matching& matching)
{
    struct Sides {
        std::array<std::size_t, 2> counts{};
        std::array<NodeId, 2> nodes{};
    };
    std::unordered_map<std::uint64_t, Sides> calls;
    const auto note = [&](std::size_t side, const Program& program, const std::vector<std::uint64_t>& origins) {
        for (const NodeId id : origins.empty() ? std::span<const NodeId>() : program.graph().nodes) {
            const Node& node = program.node(id);
            if (origins[indexOf(id)] == 0 || !node.isCall() || node.isBookkeeping())
                continue;
            Sides& sides = calls[hashedText(origins[indexOf(id)], node.operatorName())];
            ++sides.counts[side];
            sides.nodes[side] = id;
        }
    };
    note(0, before, provenance.before);
    note(1, after, provenance.after);
    for (const auto& [key, sides] : calls) {
        if (sides.counts == std::array<std::size_t, 2>{1, 1})
            matching.nodes[indexOf(sides.nodes[1])] = sides.nodes[0];
    }
}

} // namespace

std::string_view lastingName(const Node& node)
{
    return isNumberedByTracing(node.attribute) ? std::string_view() : node.attribute;
}

Matching matchAnchors(const Program& before, const Program& after, const Provenance& provenance)
{
    Matching matching{decltype(Matching::nodes)(after.nodes.size()), decltype(Matching::graphs)(after.graphs.size())};
    std::vector<bool> isTaken(before.nodes.size());
    matching.graphs.front() = GraphId::Top;
    for (const GraphId graph : after.graphIds()) { // a nested graph comes after the one that holds it
        if (!matching.graphs[indexOf(graph)])
            continue;
        const std::vector<NodeId>& earlier = before.graph(*matching.graphs[indexOf(graph)]).nodes;
        const std::vector<NodeId>& later = after.graph(graph).nodes;
        matching.nodes[indexOf(later.back())] = earlier.back();

        for (const Key key : {lastingName, inputName, bodyName, anyBody}) {
            std::unordered_map<std::string_view, std::vector<NodeId>> waiting; // last first
            for (auto id = earlier.rbegin(); id != earlier.rend(); ++id) {
                if (!isTaken[indexOf(*id)] && !key(before.node(*id)).empty())
                    waiting[key(before.node(*id))].push_back(*id);
            }
            for (const NodeId id : later) {
                const auto found = waiting.find(key(after.node(id)));
                if (matching.nodes[indexOf(id)] || found == waiting.end() || found->second.empty())
                    continue;
                const NodeId partner = found->second.back();
                found->second.pop_back();
                matching.nodes[indexOf(id)] = partner;
                isTaken[indexOf(partner)] = true;
                if (const std::optional<GraphId> body = after.node(id).body)
                    matching.graphs[indexOf(*body)] = before.node(partner).body;
            }
        }
    }
    matchByOrigin(before, after, provenance, matching);
    return matching;
}

} // namespace passlens
