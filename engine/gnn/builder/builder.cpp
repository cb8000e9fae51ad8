#include "engine/gnn/builder/builder.h"

#include "engine/support/error.h"

#include <ranges>

namespace passlens {

namespace {

// Small enough that the product of two sizes, or a tensor's size in bytes, cannot overflow.
constexpr std::int64_t maxSize = std::int64_t{1} << 31;
constexpr double maxElements = 1e17;

void checkSize(const Shape& shape)
{
    double elements = 1;
    for (const std::int64_t size : shape) {
        elements *= static_cast<double>(std::max<std::int64_t>(size, 1));
        if (size < 0 || size > maxSize || elements > maxElements)
            throw Error("a tensor of shape {} is out of range", shapeText(shape));
    }
}

} // namespace

Builder::Builder(Rewriter& rewriter, NodeId anchor)
    : m_rewriter(rewriter)
    , m_anchor(anchor)
{
    node(anchor).forEachInput([this](NodeId input) {
        if (node(input).value->device != "cpu")
            m_device = node(input).value->device;
    });
}

Tensor Builder::tensor(NodeId id)
{
    const Value& value = *node(id).value;
    if (!value.isTensor())
        throw Error("{} is not a tensor", node(id).name);
    Shape shape;
    for (const Size& size : value.shape) {
        if (!size.isStatic())
            throw Error("{} is {}, which is not a fixed shape", node(id).name, value.text());
        shape.push_back(size.value);
    }
    checkSize(shape);
    return {*this, id, value.dtype, std::move(shape)};
}

Tensor Builder::arange(std::int64_t end)
{
    return call("arange.default", withTypeAndDevice({{"end", end}}, DType::Int64), DType::Int64, {end});
}

Tensor Builder::full(const Shape& shape, Argument value, DType dtype)
{
    return call("full.default", withTypeAndDevice({{"size", sizeList(shape)}, {"fill_value", std::move(value)}}, dtype),
                dtype, shape);
}

std::vector<NamedArgument> Builder::withTypeAndDevice(std::vector<NamedArgument> arguments, DType dtype) const
{
    arguments.push_back({"dtype", dtype, true});
    arguments.push_back({"device", Constant{Constant::Kind::Device, m_device}, true});
    return arguments;
}

Tensor Builder::call(std::string_view name, std::vector<NamedArgument> arguments, DType dtype, const Shape& shape)
{
    return tensor(call(name, std::move(arguments), tensorValue(dtype, shape)));
}

NodeId Builder::call(std::string_view name, std::vector<NamedArgument> arguments, ValuePtr value)
{
    return add(fmt::format("torch.ops.aten.{}", name), std::move(arguments), std::move(value));
}

Tensor Builder::item(NodeId tuple, std::size_t index)
{
    return tensor(add(std::string(getItemTarget), {{"a", tuple}, {"b", static_cast<std::int64_t>(index)}},
                      node(tuple).value->items.at(index)));
}

ValuePtr Builder::tensorValue(DType dtype, const Shape& shape) const
{
    checkSize(shape);
    return Value::tensor(dtype, shape, m_device);
}

NodeId Builder::add(std::string target, std::vector<NamedArgument> arguments, ValuePtr value)
{
    Node added{.name = m_name,
               .target = std::move(target),
               .arguments = std::move(arguments),
               .value = std::move(value),
               .origin = node(m_anchor).origin};
    const NodeId id = m_previous ? m_rewriter.insertAfter(*m_previous, std::move(added))
                                 : m_rewriter.insertBefore(m_anchor, std::move(added));
    if (m_previous)
        m_previous = id;
    m_added.push_back(id);
    return id;
}

void Builder::discard()
{
    for (const NodeId id : m_added | std::views::reverse)
        m_rewriter.erase(id);
    m_added.clear();
}

} // namespace passlens
