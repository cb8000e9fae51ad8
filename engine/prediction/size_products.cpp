#include "engine/prediction/size_products.h"

#include "engine/graph/operators.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <set>

namespace passlens {
namespace {

/// The leading dimensions that the decomposition merges.
std::span<const Size> mergedDimensions(const Node& node, const Template& pattern)
{
    const std::span<const Size> shape = node.value->shape;
    const auto allBut = [&](std::size_t last) { return shape.first(shape.size() - std::min(last, shape.size())); };
    // The template of an einsum leaves out the views and the bmm, which every backend takes.
    if (const Argument* operands = argumentAt(node, "1tensors"); node.operatorName() == "aten.einsum.default"
                                                                 && operands && operands->get<Sequence>()
                                                                 && operands->get<Sequence>()->items.size() > 1)
        return allBut(2);
    if (!pattern.has("aten.view_copy.default"))
        return {};
    if (pattern.has("aten.bmm.default"))
        return allBut(2);
    if (pattern.has("aten.mm.default") || pattern.has("aten.addmm.default"))
        return allBut(1);
    return node.operatorName() == "aten.instance_norm.default" && shape.size() > 2 ? shape.first(2)
                                                                                   : std::span<const Size>();
}

} // namespace

void SizeProducts::remember(const Size& size, const EdgeBuilder::Feed& feed)
{
    if (!size.isStatic())
        m_known.emplace(size.text(), feed);
}

EdgeBuilder::Feeds SizeProducts::readBy(const Node& node, const Template& pattern, EdgeBuilder& builder)
{
    EdgeBuilder::Feeds product;
    std::uint64_t coefficient = 1;
    std::multiset<std::string> symbols;
    const auto once = [&](const std::string& text, std::string_view operatorName, const EdgeBuilder::Feeds& inputs) {
        const auto known = m_known.find(text);
        return known != m_known.end() ? known->second : m_known[text] = builder.add(operatorName, inputs);
    };
    for (const Size& size : mergedDimensions(node, pattern)) {
        if (size.isStatic()) {
            coefficient *= static_cast<std::uint64_t>(size.value);
        } else {
            symbols.insert(size.text());
            product.push_back(once(size.text(), "aten.sym_size.int", {{.readsInput = true}}));
        }
        if (!symbols.empty()) {
            const std::string factor = coefficient == 1 ? "" : fmt::format("{}*", coefficient);
            product = {once(factor + joined(symbols, "*"), "operator.mul", product)};
        }
    }
    return product;
}

} // namespace passlens
