#include "engine/passes/eliminate_dead_code.h"

#include "engine/graph/operators.h"
#include "engine/passes/pass.h"

#include <fmt/core.h>

#include <algorithm>

namespace passlens {
namespace {

/// What torch.fx keeps besides operators with a schema.
constexpr std::string_view functionsWithEffects[] = {
    "higher_order.print",
    "higher_order.call_torchbind",
    "operator.setitem",
    "torch._C._set_grad_enabled",
    "torch.amp.autocast_mode._enter_autocast",
    "torch.amp.autocast_mode._exit_autocast",
};

const NodeId* writtenOperand(const Node& node)
{
    return node.arguments.empty() ? nullptr : node.arguments.front().value.get<NodeId>();
}

/// Whether running a nested graph changes a tensor that was passed in, directly or through a view.
bool writesToInput(const Rewriter& rewriter, GraphId graph)
{
    std::set<NodeId> aliases;
    for (const NodeId id : rewriter.nodes(graph)) {
        const Node& node = rewriter.node(id);
        const OperatorTraits traits = operatorTraits(node.operatorName()).value_or(OperatorTraits());
        const bool readsAlias = writtenOperand(node) && aliases.contains(*writtenOperand(node));
        if ((readsAlias && traits.isInPlace) || (node.body && writesToInput(rewriter, *node.body)))
            return true;
        if (node.op == Node::Op::Placeholder || (readsAlias && (traits.isView || node.calls(getItemTarget))))
            aliases.insert(id);
    }
    return false;
}

/// Why a call stays although nothing reads it. Empty if it may go.
std::string_view reasonToKeep(const Rewriter& rewriter, const Node& node)
{
    if (node.op != Node::Op::CallFunction)
        return {};
    const std::string_view name = node.operatorName();
    if (const std::optional<OperatorTraits> traits = operatorTraits(name)) {
        if (traits->isInPlace)
            return "it changes a tensor in place";
        return traits->isImpure ? "it has an effect, such as an assertion or drawing random numbers" : "";
    }
    if (std::ranges::find(functionsWithEffects, name) != std::end(functionsWithEffects))
        return "it has an effect outside the graph";
    if (name.starts_with("higher_order.")) {
        bool writes = false;
        node.forEachInput([&](NodeId input) {
            const std::optional<GraphId> body = rewriter.node(input).body;
            writes = writes || (body && writesToInput(rewriter, *body));
        });
        return writes ? "its nested graph changes a tensor in place (torch.fx would drop it, and that change)" : "";
    }
    const bool isOperator = node.target.starts_with("torch.ops.") || node.target.starts_with('#');
    return isOperator ? "the file does not say whether this custom operator has effects" : "";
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
