#include "engine/gnn/padding/call.h"

#include "engine/support/text.h"

#include <algorithm>

namespace passlens {

namespace {

Shape shapeOf(const Value& value)
{
    Shape shape;
    for (const Size& size : (value.items.empty() ? value : *value.items.front()).shape)
        shape.push_back(size.isStatic() ? size.value : -1);
    return shape;
}

std::string_view familyOf(const Node& node)
{
    const std::vector<std::string_view> parts = split(node.operatorName(), '.');
    if (node.op != Node::Op::CallFunction || parts.size() != 3 || parts[0] != "aten")
        return {};
    std::string_view name = parts[1];
    if (name.ends_with('_') && !name.ends_with("__"))
        name.remove_suffix(1);
    if (name.ends_with("_copy") && name != "_to_copy" && name != "index_copy")
        name.remove_suffix(std::string_view("_copy").size());
    return name;
}

} // namespace

Call::Call(const Rewriter& rewriter, NodeId nodeId)
    : id(nodeId)
    , node(rewriter.node(nodeId))
    , family(familyOf(node))
    , result(shapeOf(*node.value))
{
    for (const NamedArgument& named : node.arguments) {
        const auto* list = named.value.get<Sequence>();
        int position = 0;
        for (const Argument& item : list ? std::span(list->items) : std::span(&named.value, 1)) {
            item.forEachNode([&](NodeId input) {
                const Value& value = *rewriter.node(input).value;
                inputs.push_back({input, named.name, position, shapeOf(value), value.dtype});
            });
            ++position;
        }
    }
}

OperatorTraits Call::traits() const
{
    return operatorTraits(node.operatorName()).value_or(OperatorTraits());
}

bool Call::isIndex(const Input& input) const
{
    return input.argument == "index" || input.argument == "indices" || family == "one_hot";
}

bool Call::isOneOf(std::string_view families) const
{
    for (std::size_t at = families.find(family); !family.empty() && at != std::string_view::npos;
         at = families.find(family, at + 1)) {
        const std::size_t end = at + family.size();
        if ((at == 0 || families[at - 1] == ' ') && (end == families.size() || families[end] == ' '))
            return true;
    }
    return false;
}

std::optional<std::int64_t> Call::integer(std::string_view argument) const
{
    const Argument* given = node.argument(argument);
    return given && given->get<std::int64_t>() ? std::optional(*given->get<std::int64_t>()) : std::nullopt;
}

std::optional<std::vector<int>> Call::dims(int inputRank) const
{
    const Argument* given = node.argument("dim") ? node.argument("dim") : node.argument("dims");
    if (!given) {
        if (isOneOf("slice slice_scatter cat concat concatenate stack unbind split split_with_sizes chunk"))
            return std::vector{0};
        if (isOneOf("topk sort argsort glu linalg_cross linalg_vecdot"))
            return std::vector{inputRank - 1};
        return isOneOf("cosine_similarity") ? std::optional(std::vector{1}) : std::nullopt;
    }
    std::vector<int> axes;
    const auto* list = given->get<Sequence>();
    for (const Argument& item : list ? std::span(list->items) : std::span(given, 1)) {
        const auto* dim = item.get<std::int64_t>();
        if (!dim || *dim < -inputRank || *dim >= inputRank)
            return std::nullopt;
        axes.push_back(static_cast<int>(*dim < 0 ? *dim + inputRank : *dim));
    }
    return axes.empty() ? std::nullopt : std::optional(axes);
}

bool Call::actsAlong(int axis, int inputRank) const
{
    const std::optional<std::vector<int>> axes = dims(inputRank);
    return !axes || std::ranges::count(*axes, axis) > 0;
}

} // namespace passlens
