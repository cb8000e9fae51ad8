#include "engine/prediction/views.h"

#include "engine/graph/operators.h"
#include "engine/prediction/conditions.h"

namespace passlens {

bool yieldsView(const Program& program, const Node& node, const Template* pattern)
{
    const OperatorTraits traits = operatorTraits(node.operatorName()).value_or(OperatorTraits());
    const bool mayAlias = (traits.isView && !traits.isInPlace) || node.calls("torch.ops.aten.dropout.default");
    if (!mayAlias || !pattern || pattern->has("aten.clone") || pattern->has("aten._to_copy")
        || pattern->has("aten.native_dropout"))
        return false;
    const bool mayCopy =
        node.calls("torch.ops.aten.reshape.default") || node.calls("torch.ops.aten.flatten.using_ints");
    return !mayCopy || meets(program, node, "0self:contiguous") != false;
}

std::string_view scatterInto(const Node& view)
{
    constexpr std::pair<std::string_view, std::string_view> scatters[] = {
        {"aten.select.", "aten.select_scatter.default"},     {"aten.unbind.", "aten.select_scatter.default"},
        {"aten.slice.", "aten.slice_scatter.default"},       {"aten.narrow.", "aten.slice_scatter.default"},
        {"aten.split", "aten.slice_scatter.default"},        {"aten.chunk.", "aten.slice_scatter.default"},
        {"aten.diagonal.", "aten.diagonal_scatter.default"}, {"aten.as_strided.", "aten.as_strided_scatter.default"},
    };
    for (const auto& [start, scatter] : scatters) {
        if (view.operatorName().starts_with(start))
            return scatter;
    }
    return {};
}

} // namespace passlens
