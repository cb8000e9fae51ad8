#include "engine/passes/eliminate_dead_code.h"

#include "engine/graph/effects.h"
#include "engine/passes/pass.h"

#include <fmt/format.h>

#include <algorithm>

namespace passlens {
namespace {

/// Why a call stays although nothing reads it. Empty if it may go.
std::string_view reasonToKeep(const Rewriter& rewriter, const Node& node)
{
    const Effects effects = effectsOf(rewriter, node);
    const bool isNested = node.operatorName().starts_with("higher_order.");
    if (effects.isUnknown)
        return isNested ? "its nested graph calls a custom operator, which may have effects"
                        : "the file does not say whether this custom operator has effects";
    if (!effects.written.empty())
        return isNested ? "its nested graph changes a tensor in place (torch.fx would drop it, and that change)"
                        : "it changes a tensor in place";
    return effects.isImpure ? "it has an effect, such as an assertion or drawing random numbers" : "";
}

bool isUnread(const Rewriter& rewriter, NodeId id)
{
    return rewriter.contains(id) && rewriter.users(id).empty() && rewriter.node(id).op != Node::Op::Placeholder
           && rewriter.node(id).op != Node::Op::Output;
}

} // namespace

void eraseWithInputs(Rewriter& rewriter, NodeId root)
{
    std::vector<NodeId> pending{root};
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!isUnread(rewriter, id) || (id != root && !reasonToKeep(rewriter, rewriter.node(id)).empty()))
            continue;
        rewriter.node(id).forEachInput([&](NodeId input) { pending.push_back(input); });
        rewriter.erase(id);
    }
}

void eliminateDeadCode(Rewriter& rewriter)
{
    for (const GraphId graph : rewriter.graphs()) {
        for (const NodeId id : rewriter.nodes(graph)) {
            if (!isUnread(rewriter, id))
                continue;
            const Node& node = rewriter.node(id);
            if (const std::string_view reason = reasonToKeep(rewriter, node); reason.empty()) {
                rewriter.beginStep(id, fmt::format("Nothing reads {}, so it is dead code.", node.name));
                eraseWithInputs(rewriter, id);
            } else if (node.value->kind != Value::Kind::None) { // a call without a result is never read
                rewriter.decline(id, fmt::format("Nothing reads it, but {}.", reason));
            }
        }
    }
}

Pass eliminateDeadCodePass()
{
    return {"eliminate-dead-code",
            "Removes nodes that nothing reads, as torch.fx does. In-place, random and assertion operators stay.",
            {},
            [](Rewriter& rewriter, const PassOptions&) { eliminateDeadCode(rewriter); }};
}

} // namespace passlens
