// torch.export puts the body of `with torch.no_grad():` into a nested graph, behind an operator that is not ATen's.
// Point-cloud models often search for neighbours there, and padding cannot be followed across that border.

#include "engine/graph/effects.h"
#include "engine/graph/operators.h"
#include "engine/passes/pass.h"
#include "engine/passes/results.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens {
namespace {

/// The call's arguments are the switch, the nested graph, and then that graph's inputs.
constexpr std::size_t firstOperand = 2;

std::vector<Argument> resultsOf(const Node& output)
{
    const Argument& value = output.arguments.front().value;
    return value.get<Sequence>() ? value.get<Sequence>()->items : std::vector{value};
}

bool mayHaveGradient(const Value& value)
{
    return value.dtype == DType::Unknown || isFloatingPoint(value.dtype)
           || dtypeName(value.dtype).starts_with("complex");
}

/// Autograd refuses `out=`, and writes to a leaf or to one of a call's several views. Any other write to a tensor from
/// outside would leave a gradient's history in that tensor.
bool needsNoGrad(const Rewriter& rewriter, const Node& call, const std::vector<NodeId>& body)
{
    const Aliases aliases(rewriter, rewriter.node(body.back()).graph);
    bool hasGradients = false;
    call.forEachInput([&](NodeId input) {
        hasGradients |= !rewriter.node(input).body && mayHaveGradient(*rewriter.node(input).value);
    });
    return hasGradients && std::ranges::any_of(body, [&](NodeId id) {
               const Node& node = rewriter.node(id);
               const std::string_view written = operatorTraits(node.operatorName()).value_or(OperatorTraits()).written;
               const bool isGuarded =
                   (node.op == Node::Op::Placeholder && mayHaveGradient(*node.value)) || node.value->hasItems();
               return (isGuarded && aliases.isWritten(id)) || (!written.empty() && !written.starts_with('0'));
           });
}

/// The nodes of the call's nested graph. Throws Error, saying why, if they have to stay where they are.
std::vector<NodeId> movableBody(const Rewriter& rewriter, NodeId id)
{
    const Node& call = rewriter.node(id);
    const auto* attribute = call.arguments.size() >= firstOperand ? call.arguments[1].value.get<NodeId>() : nullptr;
    if (!attribute || !rewriter.node(*attribute).body)
        throw Error("it has no nested graph");
    std::vector<NodeId> body = rewriter.nodes(*rewriter.node(*attribute).body);

    std::size_t operand = firstOperand;
    for (const NodeId inner : body) {
        const Node& node = rewriter.node(inner);
        if (node.op == Node::Op::GetAttr)
            throw Error("it holds a nested graph of its own");
        if (node.op == Node::Op::Placeholder && operand++ >= call.arguments.size())
            throw Error("its nested graph has more inputs than it is given");
    }
    if (needsNoGrad(rewriter, call, body))
        throw Error("it writes to a tensor in a way that PyTorch allows only under no_grad, as when a trainable tensor "
                    "changes in place");
    const std::vector<Argument> results = resultsOf(rewriter.node(body.back()));
    for (const ResultNode& result : resultNodes(rewriter, id)) {
        if (result.position >= results.size() || !results[result.position].get<NodeId>())
            throw Error("its results are not those of its nested graph");
    }
    return body;
}

Argument translated(const Argument& argument, const std::map<NodeId, Argument>& outerValues)
{
    if (const auto* id = argument.get<NodeId>())
        return outerValues.at(*id);
    const auto* sequence = argument.get<Sequence>();
    if (!sequence)
        return argument;
    Sequence copy = *sequence;
    for (Argument& item : copy.items)
        item = translated(item, outerValues);
    return copy;
}

void inlineBody(Rewriter& rewriter, NodeId id, const std::vector<NodeId>& body)
{
    const Node& call = rewriter.node(id);
    rewriter.beginStep(
        id,
        fmt::format("{} only switches gradients on or off, so its nodes move into the graph around it.", call.name));
    std::map<NodeId, Argument> outerValues;
    std::size_t operand = firstOperand;
    for (const NodeId inner : body) {
        Node copy = rewriter.node(inner);
        if (copy.op == Node::Op::Placeholder) {
            outerValues.emplace(inner, call.arguments[operand++].value);
        } else if (copy.isCall()) {
            for (NamedArgument& argument : copy.arguments)
                argument.value = translated(argument.value, outerValues);
            outerValues.emplace(inner, rewriter.insertBefore(id, std::move(copy)));
        }
    }

    const bool stopsGradients = call.arguments.front().value == Argument(false);
    const std::vector<Argument> results = resultsOf(rewriter.node(body.back()));
    std::vector<NodeId> replacements(results.size());
    for (const ResultNode& result : resultNodes(rewriter, id)) {
        const Node& old = rewriter.node(result.id);
        const Argument value = translated(results[result.position], outerValues);
        Node detach{.target = "torch.ops.aten.detach.default",
                    .arguments = {{"self", value}},
                    .value = old.value,
                    .origin = old.origin};
        const bool staysAsItIs =
            value.get<NodeId>() && !(stopsGradients && old.value->isTensor() && mayHaveGradient(*old.value));
        replacements[result.position] =
            staysAsItIs ? *value.get<NodeId>() : rewriter.insertBefore(id, std::move(detach));
    }
    const NodeId attribute = *call.arguments[1].value.get<NodeId>();
    replaceCall(rewriter, id, replacements);
    if (rewriter.users(attribute).empty())
        rewriter.erase(attribute);
}

void run(Rewriter& rewriter, const PassOptions&)
{
    std::vector<GraphId> graphs = rewriter.graphs();
    std::ranges::reverse(graphs); // innermost first
    for (const GraphId graph : graphs) {
        for (const NodeId id : rewriter.nodes(graph)) {
            if (!rewriter.contains(id) || !rewriter.node(id).calls("torch.ops.higher_order.wrap_with_set_grad_enabled"))
                continue;
            try {
                inlineBody(rewriter, id, movableBody(rewriter, id));
            } catch (const Error& error) {
                rewriter.decline(id, fmt::format("It stays nested, since {}.", error.what()));
            }
        }
    }
}

} // namespace

Pass inlineNoGradPass()
{
    return {"inline-no-grad",
            "Moves the nodes of each no_grad or enable_grad block into the graph around it, and detaches what no_grad "
            "yields.",
            {},
            run};
}

} // namespace passlens
