#include "engine/passes/results.h"

#include "engine/graph/effects.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens {

std::vector<ResultNode> resultNodes(const Rewriter& rewriter, NodeId call)
{
    const Value& value = *rewriter.node(call).value;
    // A printed graph gives no type for a tuple, so its readers tell.
    const bool isUnpacked =
        value.kind == Value::Kind::None && std::ranges::any_of(rewriter.users(call), [&](NodeId user) {
            return rewriter.node(user).calls(getItemTarget);
        });
    if (!value.hasItems() && !isUnpacked)
        return value.kind == Value::Kind::None && rewriter.users(call).empty() ? std::vector<ResultNode>()
                                                                               : std::vector{ResultNode{call}};
    std::vector<ResultNode> nodes;
    for (const NodeId user : rewriter.users(call)) {
        const Node& node = rewriter.node(user);
        const bool isItem = node.calls(getItemTarget) && node.arguments.size() == 2;
        const auto* position = isItem ? node.arguments.back().value.get<std::int64_t>() : nullptr;
        if (!position)
            throw Error("{} reads all its results at once", node.name);
        nodes.push_back({user, static_cast<std::size_t>(*position)});
    }
    return nodes;
}

void replaceCall(Rewriter& rewriter, NodeId call, const std::vector<NodeId>& replacements)
{
    for (const ResultNode& result : resultNodes(rewriter, call)) {
        rewriter.replaceUses(result.id, replacements.at(result.position));
        if (result.id != call)
            rewriter.erase(result.id);
    }
    rewriter.erase(call);
}

bool isFresh(const Rewriter& rewriter, NodeId id)
{
    const Node& node = rewriter.node(id);
    return node.isCall() && effectsOf(rewriter, node).shared.empty() && rewriter.users(id).size() == 1;
}

} // namespace passlens
