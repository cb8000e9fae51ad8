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

std::string_view weightName(const Node& node)
{
    return isNumberedByTracing(node.attribute) ? std::string_view() : node.attribute;
}

std::string_view bodyName(const Node& node)
{
    return node.body ? node.target : std::string_view();
}

std::string_view anyBody(const Node& node)
{
    return node.body ? "body" : "";
}

} // namespace

Matching matchAnchors(const Program& before, const Program& after)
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

        for (const Key key : {weightName, inputName, bodyName, anyBody}) {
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
    return matching;
}

} // namespace passlens
