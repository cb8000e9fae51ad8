#include "engine/graph/value.h"

#include "engine/support/text.h"

#include <functional>

namespace passlens {

const ValuePtr& Value::none()
{
    static const ValuePtr shared = std::make_shared<const Value>();
    return shared;
}

ValuePtr Value::tensor(DType dtype, std::span<const std::int64_t> shape, const std::string& device)
{
    Value value{.kind = Kind::Tensor, .dtype = dtype, .device = device};
    value.shape.resize(shape.size());
    value.strides.resize(shape.size());
    std::uint64_t stride = 1; // unsigned, since absurd sizes from a file may overflow
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        value.shape[axis].value = shape[axis];
        value.strides[axis].value = static_cast<std::int64_t>(stride);
        stride *= std::max<std::int64_t>(shape[axis], 1);
    }
    return std::make_shared<const Value>(std::move(value));
}

ValuePtr Value::tuple(std::vector<ValuePtr> items, Kind kind)
{
    return std::make_shared<const Value>(Value{.kind = kind, .items = std::move(items)});
}

std::string Value::layout() const
{
    const auto isDense = [this](const auto& axisAt) {
        std::uint64_t expected = 1;
        for (std::size_t position = shape.size(); position-- > 0;) {
            const std::size_t axis = axisAt(position);
            if (shape[axis].value <= 0 || strides[axis].value < 0) // it has no elements, or no example
                return true;
            if (shape[axis].value != 1 && static_cast<std::uint64_t>(strides[axis].value) != expected)
                return false;
            expected *= shape[axis].value;
        }
        return true;
    };
    if (strides.size() != shape.size() || isDense(std::identity()))
        return {};
    const std::size_t rank = shape.size();
    const auto channelsLast = [rank](std::size_t position) {
        return position == 0 ? 0 : position == rank - 1 ? 1 : position + 1;
    };
    return rank >= 4 && isDense(channelsLast) ? "channels last" : "strides " + sizesText(strides);
}

std::string Value::text() const
{
    const auto itemsText = [this] {
        return joined(items, ", ",
                      [](const ValuePtr& item) { return item->kind == Kind::None ? "None" : item->text(); });
    };
    switch (kind) {
    case Kind::Tensor:
        return dtypeAbbreviation(dtype) + sizesText(shape);
    case Kind::SymInt:
    case Kind::SymFloat:
    case Kind::SymBool:
        return "Sym(" + scalar.text() + ")";
    case Kind::Object:
        return "object";
    case Kind::Tuple:
        return "(" + itemsText() + ")";
    case Kind::List:
        return "[" + itemsText() + "]";
    case Kind::None:
        break;
    }
    return {};
}

std::string sizesText(std::span<const Size> sizes)
{
    return "[" + joined(sizes, ", ", [](const Size& size) { return size.text(); }) + "]";
}

} // namespace passlens
