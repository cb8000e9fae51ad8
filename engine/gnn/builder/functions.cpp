#include "engine/gnn/builder/functions.h"

#include "engine/support/error.h"

#include <limits>

namespace passlens {

namespace {

[[noreturn]] void mismatch(const Shape& a, const Shape& b)
{
    throw Error("shapes {} and {} do not match", shapeText(a), shapeText(b));
}

Shape broadcast(const Shape& a, const Shape& b)
{
    Shape result = a.size() < b.size() ? b : a;
    const Shape& other = a.size() < b.size() ? a : b;
    auto size = result.rbegin();
    for (auto each = other.rbegin(); each != other.rend(); ++each, ++size) {
        if (*size == 1)
            *size = *each;
        else if (*each != 1 && *each != *size)
            mismatch(a, b);
    }
    return result;
}

Shape broadcast(const Tensor& a, const Operand& b)
{
    return b.tensor() ? broadcast(a.shape(), b.tensor()->shape()) : a.shape();
}

DType resultType(const Tensor& a, const Operand& b)
{
    return b.tensor() ? promoted(a.dtype(), b.tensor()->dtype()) : a.dtype();
}

Tensor binary(std::string_view name, const Tensor& a, const Operand& b, std::optional<DType> dtype = {})
{
    return a.builder().call(fmt::format("{}.{}", name, b.tensor() ? "Tensor" : "Scalar"),
                            {{"self", a.id()}, {"other", b.argument()}}, dtype.value_or(resultType(a, b)),
                            broadcast(a, b));
}

Argument idList(const std::vector<Tensor>& tensors)
{
    std::vector<Argument> ids;
    ids.reserve(tensors.size());
    for (const Tensor& tensor : tensors)
        ids.emplace_back(tensor.id());
    return Argument::list(std::move(ids));
}

} // namespace

DType promoted(DType a, DType b)
{
    if (a == b || b == DType::Bool)
        return a;
    if (a == DType::Bool)
        return b;
    if (isFloatingPoint(a) != isFloatingPoint(b))
        return isFloatingPoint(a) ? a : b;
    if (isFloatingPoint(a))
        return a == DType::Float64 || b == DType::Float64 ? DType::Float64 : DType::Float32;
    return std::max({a, b, DType::Int16}); // the integer types are numbered by width
}

Argument extreme(DType dtype, bool isLowest)
{
    if (isFloatingPoint(dtype))
        return (isLowest ? -1 : 1) * std::numeric_limits<double>::infinity();
    if (dtype == DType::Bool)
        return !isLowest;
    if (dtype == DType::UInt8)
        return isLowest ? 0 : UINT8_MAX;
    const std::int64_t highest = dtype == DType::Int8    ? INT8_MAX
                                 : dtype == DType::Int16 ? INT16_MAX
                                 : dtype == DType::Int32 ? INT32_MAX
                                                         : INT64_MAX;
    return isLowest ? -highest - 1 : highest;
}

Tensor operator+(const Tensor& a, const Operand& b)
{
    return binary("add", a, b);
}

Tensor operator-(const Tensor& a, const Operand& b)
{
    return binary("sub", a, b);
}

Tensor operator*(const Tensor& a, const Operand& b)
{
    return binary("mul", a, b);
}

Tensor operator/(const Tensor& a, const Operand& b)
{
    return binary("div", a, b);
}

Tensor operator&(const Tensor& a, const Tensor& b)
{
    return a.builder().call("logical_and.default", {{"self", a.id()}, {"other", b.id()}}, DType::Bool, broadcast(a, b));
}

Tensor equal(const Tensor& a, const Operand& b)
{
    return binary("eq", a, b, DType::Bool);
}

Tensor notEqual(const Tensor& a, const Operand& b)
{
    return binary("ne", a, b, DType::Bool);
}

Tensor less(const Tensor& a, const Operand& b)
{
    return binary("lt", a, b, DType::Bool);
}

Tensor minimum(const Tensor& a, const Tensor& b)
{
    return a.builder().call("minimum.default", {{"self", a.id()}, {"other", b.id()}}, resultType(a, b),
                            broadcast(a, b));
}

Tensor maximum(const Tensor& a, const Tensor& b)
{
    return a.builder().call("maximum.default", {{"self", a.id()}, {"other", b.id()}}, resultType(a, b),
                            broadcast(a, b));
}

Tensor where(const Tensor& condition, const Tensor& a, const Operand& b)
{
    return a.builder().call(b.tensor() ? "where.self" : "where.ScalarOther",
                            {{"condition", condition.id()}, {"self", a.id()}, {"other", b.argument()}},
                            resultType(a, b), broadcast(condition.shape(), broadcast(a, b)));
}

Tensor cat(const std::vector<Tensor>& tensors, int dim)
{
    const Tensor& first = tensors.at(0);
    const int axis = first.axis(dim);
    Shape shape = first.shape();
    std::int64_t length = 0;
    for (const Tensor& tensor : tensors) {
        shape[axis] = tensor.size(axis);
        if (tensor.shape() != shape)
            mismatch(first.shape(), tensor.shape());
        length += shape[axis];
    }
    shape[axis] = length;
    return first.builder().call("cat.default", {{"tensors", idList(tensors)}, {"dim", dim}}, first.dtype(), shape);
}

Tensor stack(const std::vector<Tensor>& tensors, int dim)
{
    const Tensor& first = tensors.at(0);
    for (const Tensor& tensor : tensors) {
        if (tensor.shape() != first.shape())
            mismatch(first.shape(), tensor.shape());
    }
    Shape shape = first.shape();
    shape.insert(shape.begin() + (dim == first.rank() ? dim : first.axis(dim)), std::ssize(tensors));
    return first.builder().call("stack.default", {{"tensors", idList(tensors)}, {"dim", dim}}, first.dtype(), shape);
}

Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias)
{
    if (weight.rank() != 2 || weight.size(1) != x.size(-1))
        mismatch(x.shape(), weight.shape());
    Shape shape = x.shape();
    shape.back() = weight.size(0);
    std::vector<NamedArgument> arguments{{"input", x.id()}, {"weight", weight.id()}};
    if (bias)
        arguments.push_back({"bias", bias->id()});
    return x.builder().call("linear.default", std::move(arguments), x.dtype(),
                            bias ? broadcast(shape, bias->shape()) : shape);
}

Tensor matmul(const Tensor& matrix, const Tensor& matrices)
{
    if (matrix.rank() != 2 || matrices.rank() != 3 || matrix.size(1) != matrices.size(1))
        mismatch(matrix.shape(), matrices.shape());
    const Shape shape{matrices.size(0), matrix.size(0), matrices.size(2)};
    const Tensor copies = matrix.expand({matrices.size(0), matrix.size(0), matrix.size(1)});
    return matrix.builder().call("bmm.default", {{"self", copies.id()}, {"mat2", matrices.id()}}, matrix.dtype(),
                                 shape);
}

} // namespace passlens
