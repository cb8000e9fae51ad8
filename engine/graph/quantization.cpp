#include "engine/graph/quantization.h"
#include "engine/graph/operators.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace passlens {
namespace {

bool isFloat(const Value& value)
{
    return value.isTensor() ? isFloatingPoint(value.dtype) : !value.items.empty() && isFloat(*value.items.front());
}

/// Whether backends merge this operator into the quantized one before it.
bool fusesBackwards(const Node& node)
{
    const std::string_view name = node.shortOperatorName();
    return name.starts_with("relu") || name.starts_with("hardtanh") || name.find("batch_norm") != std::string_view::npos
           || node.calls(getItemTarget);
}

/// Whether its scale is computed in each run. An operator that reads such a tensor gives floats, by design.
bool isDynamicDequantize(const Program& program, const Node& node)
{
    return isDequantize(node)
           && std::ranges::any_of(node.arguments | std::views::drop(1), [&](const NamedArgument& each) {
                  const NodeId* scale = each.value.get<NodeId>();
                  return scale && program.node(*scale).calls(getItemTarget);
              });
}

/// The activations that only some quantizers annotate, since they take a table of values.
bool needsTable(const Node& node)
{
    const std::string_view name = node.isCall() ? node.shortOperatorName() : "";
    return std::ranges::any_of(std::array{"hardswish", "hardsigmoid", "sigmoid", "silu", "gelu", "tanh", "elu"},
                               [&](const char* stem) { return name.starts_with(stem); });
}

} // namespace

Conversion conversionOf(std::string_view operatorName)
{
    const std::string_view bare = operatorName.substr(operatorName.find('.') + 1);
    const auto startsWith = [&](std::string_view start) {
        return operatorName.starts_with(start) || bare.starts_with(start);
    };
    return startsWith("quantize_")        ? Conversion::Quantize
           : startsWith("dequantize_")    ? Conversion::Dequantize
           : startsWith("choose_qparams") ? Conversion::ChooseParameters
                                          : Conversion::None;
}

bool isQuantize(const Node& node)
{
    return node.isCall() && conversionOf(node.operatorName()) == Conversion::Quantize;
}

bool isDequantize(const Node& node)
{
    return node.isCall() && conversionOf(node.operatorName()) == Conversion::Dequantize;
}

std::string quantizationText(const Node& node)
{
    const auto get = [&]<typename T>(std::string_view key, T) {
        const Argument* argument = argumentAt(node, key);
        return argument ? argument->get<T>() : nullptr;
    };
    const bool isPerChannel = node.target.find("_per_channel.") != std::string::npos;
    const DType* dtype = get(isPerChannel ? "6dtype" : "5dtype", DType());
    const double* scale = get("1scale", double());
    const std::int64_t* zeroPoint = get("2zero_point", std::int64_t());
    const std::int64_t* axis = isPerChannel ? get("3axis", std::int64_t()) : nullptr;
    if (dtype && scale && zeroPoint)
        return fmt::format("{} scale {:.3g} zp {}", dtypeAbbreviation(*dtype), *scale, *zeroPoint);
    return dtype && axis ? fmt::format("{} scale and zp along axis {}", dtypeAbbreviation(*dtype), *axis) : "";
}

std::vector<bool> leftInFloat(const Program& program)
{
    std::vector<bool> result(program.nodes.size());
    if (std::ranges::none_of(program.nodes, [](const NodePtr& node) { return node && isQuantize(*node); }))
        return result;

    const std::vector<std::vector<NodeId>> users = program.users();
    std::vector<bool> readsQuantized(program.nodes.size());
    std::vector<bool> endsQuantized(program.nodes.size());
    std::vector<bool> isDynamic(program.nodes.size());
    for (const Graph& graph : program.graphs) {
        for (const NodeId id : graph.nodes) {
            const Node& node = program.node(id);
            bool all = true;
            bool any = false;
            node.forEachInput([&](NodeId input) {
                const Node& producer = program.node(input);
                const bool isQuantized =
                    isDequantize(producer) || (fusesBackwards(node) && readsQuantized[indexOf(input)]);
                any = any || isQuantized;
                isDynamic[indexOf(id)] = isDynamic[indexOf(id)] || isDynamicDequantize(program, producer);
                all = all && (isQuantized || producer.isWeight() || !isFloat(*producer.value));
            });
            readsQuantized[indexOf(id)] = all && any;
        }
        for (auto id = graph.nodes.rbegin(); id != graph.nodes.rend(); ++id) {
            const Node& node = program.node(*id);
            endsQuantized[indexOf(*id)] =
                isDynamic[indexOf(*id)] || std::ranges::all_of(users[indexOf(*id)], [&](NodeId user) {
                    return isQuantize(program.node(user))
                           || (fusesBackwards(program.node(user)) && endsQuantized[indexOf(user)]);
                });
            result[indexOf(*id)] =
                node.op == Node::Op::CallFunction && isFloat(*node.value)
                && !node.operatorName().starts_with("quantized_decomposed.")
                && conversionOf(node.operatorName()) == Conversion::None && !node.isBookkeeping() && !node.isDelegate()
                && (node.origin.isUnquantized || !(readsQuantized[indexOf(*id)] && endsQuantized[indexOf(*id)]));
        }
    }
    // An operator between the pairs of its neighbours looks quantized. But a quantizer that left one such activation in
    // float has left them all.
    const std::vector<NodeId> order = program.executionOrder();
    if (std::ranges::any_of(order, [&](NodeId id) { return result[indexOf(id)] && needsTable(program.node(id)); })) {
        for (const NodeId id : order)
            result[indexOf(id)] = result[indexOf(id)] || needsTable(program.node(id));
    }
    return result;
}

} // namespace passlens
