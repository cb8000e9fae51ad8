#include "engine/gnn/padding/marks.h"

namespace passlens {

Tensor markPaddedEdges(const Tensor& isReal, const Tensor& edges)
{
    return edges.builder().named(marks::edges, [&] { return where(isReal, edges, -1); });
}

Tensor markPaddedValues(const Tensor& isReal, const Tensor& values)
{
    const Tensor condition = isReal.along(values.axis(0), values.rank());
    return values.builder().named(marks::values, [&] { return where(condition, values, filler(values.dtype())); });
}

Argument filler(DType dtype)
{
    if (dtype == DType::Bool)
        return false;
    return dtype >= DType::Int8 && dtype <= DType::Int64 ? -1 : 0;
}

} // namespace passlens
