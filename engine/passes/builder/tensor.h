#pragma once

#include "engine/graph/argument.h"
#include "engine/passes/builder/sizes.h"

#include <optional>
#include <string_view>

namespace passlens {

class Builder;

using Shape = std::vector<std::int64_t>;

std::string shapeText(const Shape& shape);
Argument sizeList(const Shape& shape);

/// A node to write formulas with. Each operation adds the ATen node that PyTorch's method of the same name would, and
/// infers its dtype and shape. Operands that do not fit throw Error, since their shapes come from a file. So does a
/// dynamic size where a fixed one is needed. A dimension may be negative, and a scalar operand never changes the dtype.
class Tensor {
public:
    Tensor(Builder& builder, NodeId id);

    Builder& builder() const { return *m_builder; }
    NodeId id() const { return m_id; }
    const Value& value() const { return *m_value; }
    DType dtype() const { return m_value->dtype; }
    int rank() const { return static_cast<int>(sizes().size()); }
    const Sizes& sizes() const { return m_value->shape; }
    const Size& sizeAt(int dim) const { return sizes()[axis(dim)]; }
    /// The same two as plain numbers.
    const Shape& shape() const;
    std::int64_t size(int dim) const { return shape()[axis(dim)]; }
    std::int64_t elementCount() const;
    /// The dimension, counted from the front.
    int axis(int dim) const { return axisAmong(sizes(), dim); }
    /// The shape with another size along `dim`, or without that dimension.
    Shape resized(int dim, std::optional<std::int64_t> size) const;

    // These add no node where they would change nothing.
    Tensor to(DType dtype) const;
    Tensor reshape(const Shape& shape) const;
    Tensor expand(const Shape& shape) const;
    Tensor slice(int dim, std::int64_t start, std::int64_t end) const;

    // Neither do these, which are in arrangement.cpp. The first two take their result to be contiguous, so call
    // contiguous() before them where laidOutAs() follows.
    Tensor reshapeTo(const Sizes& wanted) const;
    /// As reshapeTo(), where the strides are known to allow a view.
    Tensor viewAs(const Sizes& wanted) const;
    Tensor permute(const std::vector<int>& order) const;
    Tensor transpose(int first, int second) const;
    Tensor narrow(int dim, std::int64_t start, std::int64_t length) const;
    Tensor contiguous() const;
    /// With the dimensions in memory in the order of `other`, so that each view that worked on `other` works on this.
    Tensor laidOutAs(const Value& other) const;

    Tensor unsqueeze(int dim) const;
    /// A vector, shaped to broadcast along dimension `dim` of a tensor of rank `rank`.
    Tensor along(int dim, int rank) const;
    Tensor select(int dim, std::int64_t index) const;
    /// Appends `count` zeros along `dim`.
    Tensor padded(int dim, std::int64_t count) const;

    Tensor indexSelect(int dim, const Tensor& index) const;
    Tensor gather(int dim, const Tensor& index) const;
    Tensor scatterAdd(int dim, const Tensor& index, const Tensor& source) const;

    Tensor sum(int dim) const;
    Tensor mean(int dim) const;
    Tensor prod(int dim) const;
    Tensor amax(int dim) const;
    Tensor amin(int dim) const;
    Tensor cumsum(int dim) const;
    Tensor all() const;
    Tensor argmax(int dim) const;
    Tensor argmin(int dim) const;
    /// The values and the indices of the `k` smallest along `dim`, smallest first.
    std::pair<Tensor, Tensor> smallest(std::int64_t k, int dim = -1) const;

    /// Calls `aten.<name>`, which reduces `dims` to size 1.
    Tensor reducedKeeping(std::string_view name, const std::vector<int>& dims) const;
    Tensor softmax(int dim) const;

    /// Calls `aten.<name>`, which works element by element.
    Tensor mapped(std::string_view name, std::vector<NamedArgument> arguments = {}) const;
    Tensor sqrt() const;
    Tensor reciprocal() const;
    Tensor clamp(Argument min, Argument max = {}) const;

private:
    Tensor like(std::string_view name, std::vector<NamedArgument> arguments, const Shape& shape) const;
    Tensor reduced(std::string_view name, Argument dims, int dim, DType dtype) const;
    Argument sizeArguments(const Sizes& wanted) const;

    Builder* m_builder;
    NodeId m_id;
    ValuePtr m_value;
    Shape m_shape; ///< holds only where all sizes are fixed
};

} // namespace passlens
