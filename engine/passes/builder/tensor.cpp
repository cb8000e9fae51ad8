#include "engine/passes/builder/tensor.h"

#include "engine/passes/builder/builder.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <numeric>

namespace passlens {

namespace {

std::int64_t product(const Shape& shape)
{
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

void checkIndex(const Tensor& index, int rank)
{
    if (index.dtype() != DType::Int64 || index.rank() != rank)
        throw Error("an index of rank {} and type int64 is needed, not {} {}", rank, dtypeName(index.dtype()),
                    shapeText(index.shape()));
}

} // namespace

std::string shapeText(const Shape& shape)
{
    return "[" + joined(shape, ", ", [](std::int64_t size) { return std::to_string(size); }) + "]";
}

Argument sizeList(const Shape& shape)
{
    return Argument::list({shape.begin(), shape.end()});
}

Tensor::Tensor(Builder& builder, NodeId id)
    : m_builder(&builder)
    , m_id(id)
    , m_value(builder.node(id).value)
{
    for (const Size& size : sizes())
        m_shape.push_back(size.value);
}

const Shape& Tensor::shape() const
{
    if (dynamicCount(sizes()) > 0)
        throw Error("{} is {}, which is not a fixed shape", m_builder->node(m_id).name, m_value->text());
    return m_shape;
}

std::int64_t Tensor::elementCount() const
{
    return product(shape());
}

Shape Tensor::resized(int dim, std::optional<std::int64_t> size) const
{
    Shape shape = this->shape();
    if (size)
        shape[axis(dim)] = *size;
    else
        shape.erase(shape.begin() + axis(dim));
    return shape;
}

Tensor Tensor::like(std::string_view name, std::vector<NamedArgument> arguments, const Shape& shape) const
{
    arguments.insert(arguments.begin(), {"self", m_id});
    return m_builder->call(name, std::move(arguments), dtype(), shape);
}

Tensor Tensor::to(DType dtype) const
{
    if (dtype == this->dtype())
        return *this;
    return m_builder->compute("_to_copy.default", {{"self", m_id}, {"dtype", dtype, true}}, dtype, sizes(), this);
}

Tensor Tensor::reshape(const Shape& shape) const
{
    return reshapeTo(fixedSizes(shape));
}

// The copying forms of expand, slice and select keep every result contiguous, as the graph then says it is.
Tensor Tensor::expand(const Shape& shape) const
{
    if (shape == this->shape())
        return *this;
    const auto fits = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
    if (shape.size() < this->shape().size()
        || !std::equal(this->shape().rbegin(), this->shape().rend(), shape.rbegin(), fits))
        throw Error("shape {} does not expand to {}", shapeText(this->shape()), shapeText(shape));
    return like("expand_copy.default", {{"size", sizeList(shape)}}, shape);
}

Tensor Tensor::slice(int dim, std::int64_t start, std::int64_t end) const
{
    end = std::min(end, size(dim));
    if (start == 0 && end == size(dim))
        return *this;
    return like("slice_copy.Tensor", {{"dim", dim}, {"start", start}, {"end", end}}, resized(dim, end - start));
}

Tensor Tensor::select(int dim, std::int64_t index) const
{
    if (index >= size(dim))
        throw Error("a tensor of shape {} has no entry {} in dimension {}", shapeText(shape()), index, dim);
    return like("select_copy.int", {{"dim", dim}, {"index", index}}, resized(dim, std::nullopt));
}

Tensor Tensor::unsqueeze(int dim) const
{
    Sizes longer = sizes();
    longer.insert(longer.begin() + (dim == -1 || dim == rank() ? rank() : axis(dim < 0 ? dim + 1 : dim)), Size{1});
    return m_builder->compute("unsqueeze.default", {{"self", m_id}, {"dim", dim}}, dtype(), longer);
}

Tensor Tensor::along(int dim, int rank) const
{
    Shape shape(rank - dim, 1);
    shape.at(0) = elementCount();
    return reshape(shape);
}

Tensor Tensor::padded(int dim, std::int64_t count) const
{
    Shape amounts(2 * static_cast<std::size_t>(rank() - axis(dim)), 0); // before and after, last dimension first
    amounts.back() = count;
    return like("constant_pad_nd.default", {{"pad", sizeList(amounts)}}, resized(dim, size(dim) + count));
}

Tensor Tensor::indexSelect(int dim, const Tensor& index) const
{
    checkIndex(index, 1);
    return like("index_select.default", {{"dim", dim}, {"index", index.id()}}, resized(dim, index.size(0)));
}

Tensor Tensor::gather(int dim, const Tensor& index) const
{
    checkIndex(index, rank());
    return like("gather.default", {{"dim", dim}, {"index", index.id()}}, index.shape());
}

Tensor Tensor::scatterAdd(int dim, const Tensor& index, const Tensor& source) const
{
    checkIndex(index, rank());
    if (index.shape() != source.shape())
        throw Error("index {} does not match values {}", shapeText(index.shape()), shapeText(source.shape()));
    return like("scatter_add.default", {{"dim", dim}, {"index", index.id()}, {"src", source.id()}}, shape());
}

Tensor Tensor::reduced(std::string_view name, Argument dims, int dim, DType dtype) const
{
    return m_builder->call(name, {{"self", m_id}, {"dim", std::move(dims)}}, dtype, resized(dim, std::nullopt));
}

Tensor Tensor::sum(int dim) const
{
    return reduced("sum.dim_IntList", Argument::list({dim}), dim, isFloatingPoint(dtype()) ? dtype() : DType::Int64);
}

Tensor Tensor::mean(int dim) const
{
    return reduced("mean.dim", Argument::list({dim}), dim, dtype());
}

Tensor Tensor::prod(int dim) const
{
    return reduced("prod.dim_int", dim, dim, isFloatingPoint(dtype()) ? dtype() : DType::Int64);
}

Tensor Tensor::amax(int dim) const
{
    return reduced("amax.default", Argument::list({dim}), dim, dtype());
}

Tensor Tensor::amin(int dim) const
{
    return reduced("amin.default", Argument::list({dim}), dim, dtype());
}

Tensor Tensor::cumsum(int dim) const
{
    return m_builder->call("cumsum.default", {{"self", m_id}, {"dim", axis(dim)}},
                           isFloatingPoint(dtype()) ? dtype() : DType::Int64, shape());
}

Tensor Tensor::all() const
{
    return m_builder->call("all.default", {{"self", m_id}}, DType::Bool, {});
}

Tensor Tensor::argmax(int dim) const
{
    return reduced("argmax.default", dim, dim, DType::Int64);
}

Tensor Tensor::argmin(int dim) const
{
    return reduced("argmin.default", dim, dim, DType::Int64);
}

std::pair<Tensor, Tensor> Tensor::smallest(std::int64_t k, int dim) const
{
    const Shape shape = resized(dim, k);
    const NodeId both = m_builder->call(
        "topk.default", {{"self", m_id}, {"k", k}, {"dim", dim}, {"largest", false}},
        Value::tuple({m_builder->tensorValue(dtype(), shape), m_builder->tensorValue(DType::Int64, shape)}));
    return {m_builder->item(both, 0), m_builder->item(both, 1)};
}

Tensor Tensor::reducedKeeping(std::string_view name, const std::vector<int>& dims) const
{
    Sizes kept = sizes();
    for (const int dim : dims)
        kept[axis(dim)] = {1};
    return m_builder->compute(
        name, {{"self", m_id}, {"dim", Argument::list({dims.begin(), dims.end()})}, {"keepdim", true}}, dtype(), kept);
}

Tensor Tensor::softmax(int dim) const
{
    return m_builder->compute("softmax.int", {{"self", m_id}, {"dim", dim}}, dtype(), sizes());
}

Tensor Tensor::mapped(std::string_view name, std::vector<NamedArgument> arguments) const
{
    arguments.insert(arguments.begin(), {"self", m_id});
    return m_builder->compute(name, std::move(arguments), dtype(), sizes(), this);
}

Tensor Tensor::sqrt() const
{
    return mapped("sqrt.default");
}

Tensor Tensor::reciprocal() const
{
    return mapped("reciprocal.default");
}

Tensor Tensor::clamp(Argument min, Argument max) const
{
    std::vector<NamedArgument> bounds{{"min", std::move(min)}};
    if (!max.isNone())
        bounds.push_back({"max", std::move(max)});
    return mapped("clamp.default", std::move(bounds));
}

} // namespace passlens
