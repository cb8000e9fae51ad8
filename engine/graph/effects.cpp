#include "engine/graph/effects.h"

#include "engine/graph/operators.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

/// What torch.fx keeps besides operators with a schema.
constexpr std::string_view functionsWithEffects[] = {
    "higher_order.print", "higher_order.call_torchbind", "torch._C._set_grad_enabled",
    "torch.amp.autocast_mode._enter_autocast", "torch.amp.autocast_mode._exit_autocast"};

/// Operators that update running statistics though their schemas do not say so, with the switch for that.
constexpr std::pair<std::string_view, std::string_view> normalizations[] = {
    {"aten.batch_norm.default", "5training"},
    {"aten.native_batch_norm.default", "5training"},
    {"aten.instance_norm.default", "5use_input_stats"}};

std::vector<NodeId> nodesAt(const Node& node, std::string_view keys)
{
    std::vector<NodeId> found;
    for (const std::string_view key : keys.empty() ? std::vector<std::string_view>() : split(keys, ' ')) {
        if (const Argument* argument = argumentAt(node, key))
            argument->forEachNode([&](NodeId input) { found.push_back(input); });
    }
    return found;
}

void addNested(const GraphAccess& graphs, GraphId body, const std::vector<NodeId>& operands, Effects& effects)
{
    const Aliases aliases(graphs, body);
    effects.isImpure |= aliases.hasImpureCall();
    effects.isUnknown |= aliases.hasUnknownCall();
    std::vector<NodeId> inputs = graphs.nodes(body);
    std::unordered_set<NodeId> results;
    graphs.node(inputs.back()).forEachInput([&](NodeId result) { results.insert(aliases.memoryOf(result)); });
    std::erase_if(inputs, [&](NodeId id) { return graphs.node(id).op != Node::Op::Placeholder; });

    // The graph's inputs are the call's last operands. If a constant is among those, any operand may be any input.
    const auto add = [&](std::vector<NodeId>& list, const auto& holds) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (holds(inputs[i]) && operands.size() < inputs.size())
                return void(list.insert(list.end(), operands.begin(), operands.end()));
            if (holds(inputs[i]))
                list.push_back(operands[operands.size() - inputs.size() + i]);
        }
    };
    add(effects.written, [&](NodeId input) { return aliases.isWritten(input); });
    add(effects.shared, [&](NodeId input) { return results.contains(aliases.memoryOf(input)); });
}

} // namespace

Effects effectsOf(const GraphAccess& graphs, const Node& node)
{
    const std::string_view name = node.operatorName();
    if (!node.isCall() || node.isDelegate())
        return {};
    if (const std::optional<OperatorTraits> traits = operatorTraits(name)) {
        Effects effects{nodesAt(node, traits->written), nodesAt(node, traits->shared), traits->isImpure};
        for (const auto& [normalization, key] : normalizations) {
            if (name == normalization && argumentAt(node, key) && *argumentAt(node, key) != Argument(false))
                effects.written = nodesAt(node, "3running_mean 4running_var");
        }
        return effects;
    }
    std::vector<GraphId> bodies;
    std::vector<NodeId> operands;
    node.forEachInput([&](NodeId input) {
        const std::optional<GraphId> body = graphs.node(input).body;
        body ? bodies.push_back(*body) : operands.push_back(input);
    });
    const std::vector<NodeId> first(operands.begin(), operands.begin() + (operands.empty() ? 0 : 1));
    Effects effects{.isImpure = std::ranges::count(functionsWithEffects, name) > 0};
    if (name == getItemTarget || name == "memory.view")
        effects.shared = first;
    else if (name == "operator.setitem")
        effects.written = first;
    else if (name.starts_with("passlens.")) // the operators of our own Python package write and share nothing
        return effects;
    else if (node.op != Node::Op::CallFunction || node.target.starts_with('#')
             || (node.target.starts_with("torch.ops.") && kernelOf(name) == Kernel::None))
        effects = {operands, operands, false, true};
    for (const GraphId body : bodies)
        addNested(graphs, body, operands, effects);
    return effects;
}

Aliases::Aliases(const GraphAccess& graphs, GraphId graph)
{
    std::vector<NodeId> written;
    for (const NodeId id : graphs.nodes(graph)) {
        const Node& node = graphs.node(id);
        const Effects effects = effectsOf(graphs, node);
        // That assertion is about types, which the export has checked already.
        m_hasImpureCall |= effects.isImpure && node.operatorName() != "aten._assert_tensor_metadata.default";
        m_hasUnknownCall |= effects.isUnknown;
        written.insert(written.end(), effects.written.begin(), effects.written.end());
        for (const NodeId input : effects.shared) {
            if (memoryOf(input) != memoryOf(id))
                m_leaders.emplace(std::max(memoryOf(input), memoryOf(id)), std::min(memoryOf(input), memoryOf(id)));
        }
    }
    for (const NodeId id : written)
        m_written.insert(memoryOf(id));
}

NodeId Aliases::memoryOf(NodeId node) const
{
    for (auto up = m_leaders.find(node); up != m_leaders.end(); up = m_leaders.find(node)) {
        if (const auto further = m_leaders.find(up->second); further != m_leaders.end())
            up->second = further->second;
        node = up->second;
    }
    return node;
}

} // namespace passlens
