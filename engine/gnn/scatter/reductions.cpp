// Sums and means are scatter_add. For the rest, comparing every value with every entry of the target would take
// memory in their product, so there are two other ways:
//
// - Where the values come in runs of one length, one for each entry, they are reshaped and reduced along the runs.
// - Otherwise they are sorted by index, and each is linked to the one before it if that has the same index, or else to
//   a neutral value in front. A round combines each value with the one that it links to, and then follows the link
//   twice as far. After log2(values) rounds, the last value of each index has met all the others exactly once.

#include "engine/gnn/scatter/reductions.h"

namespace passlens {

namespace {

/// For each entry of the target, its values combined, and whether it has any. Nothing stands for "all have".
struct Combined {
    Tensor values;
    std::optional<Tensor> isReached;
};

Argument neutral(const ScatterReduce& scatter)
{
    const DType dtype = scatter.values.dtype();
    if (scatter.reduction == Reduction::Prod)
        return dtype == DType::Bool ? Argument(true) : Argument(1);
    return extreme(dtype, scatter.reduction == Reduction::Max);
}

Tensor combine(Reduction reduction, const Tensor& a, const Tensor& b)
{
    return reduction == Reduction::Prod ? a * b : reduction == Reduction::Max ? maximum(a, b) : minimum(a, b);
}

/// The dimension of the index that runs over the values.
int indexAxis(const ScatterReduce& scatter)
{
    return scatter.index.rank() == 1 ? 0 : scatter.dim;
}

/// Something shaped like the index, made to broadcast to the values.
Tensor spread(const ScatterReduce& scatter, const Tensor& tensor)
{
    return tensor.rank() == 1 ? tensor.along(scatter.dim, scatter.values.rank()) : tensor;
}

Tensor take(const Tensor& tensor, int dim, const Tensor& places)
{
    return places.rank() == 1 ? tensor.indexSelect(dim, places) : tensor.gather(dim, places);
}

Tensor prepended(const Argument& first, const Tensor& tensor, int dim)
{
    return cat({tensor.builder().full(tensor.resized(dim, 1), first, tensor.dtype()), tensor}, dim);
}

/// How many values go to each entry.
Tensor countsOf(const ScatterReduce& scatter, std::int64_t entries)
{
    const Tensor& index = scatter.index;
    const Tensor zeros = index.builder().full(index.resized(indexAxis(scatter), entries), 0, DType::Int64);
    return zeros.scatterAdd(indexAxis(scatter), index, index.builder().full(index.shape(), 1, DType::Int64));
}

Tensor added(const ScatterReduce& scatter, const Tensor& target)
{
    const auto addTo = [&](const Tensor& start) {
        return start.scatterAdd(scatter.dim, spread(scatter, scatter.index).expand(scatter.values.shape()),
                                scatter.values);
    };
    if (scatter.reduction == Reduction::Sum && scatter.includesSelf)
        return addTo(target);

    const Tensor counts = spread(scatter, countsOf(scatter, target.size(scatter.dim)));
    const Argument zero = target.dtype() == DType::Bool ? Argument(false) : Argument(0);
    Tensor sums = addTo(scatter.includesSelf ? target : where(equal(counts, 0), target, zero));
    if (scatter.reduction == Reduction::Sum)
        return sums;
    const Tensor divisor = (scatter.includesSelf ? counts + 1 : counts.clamp(1)).to(target.dtype());
    if (isFloatingPoint(target.dtype()))
        return sums / divisor;
    return target.builder().call("div.Tensor_mode",
                                 {{"self", sums.id()}, {"other", divisor.id()}, {"rounding_mode", "floor", true}},
                                 sums.dtype(), sums.shape());
}

Combined byRuns(const ScatterReduce& scatter, std::int64_t entries)
{
    const int dim = scatter.dim;
    const std::int64_t length = *scatter.runLength;
    const std::int64_t runs = scatter.index.size(0) / length;
    Shape shape = scatter.values.resized(dim, runs);
    shape.insert(shape.begin() + dim + 1, length);
    Tensor grid = scatter.values.reshape(shape);

    Builder& builder = grid.builder();
    std::optional<Tensor> isReached;
    if (scatter.hasGaps || runs < entries) {
        const Tensor targets = scatter.index.reshape({runs, length});
        const Tensor belongs = equal(targets, builder.arange(runs).unsqueeze(1));
        Shape maskShape{runs, length};
        maskShape.resize(shape.size() - dim, 1);
        grid = where(belongs.reshape(maskShape), grid, neutral(scatter));
        isReached = belongs.amax(1);
    }
    const Tensor values = scatter.reduction == Reduction::Prod  ? grid.prod(dim + 1).to(grid.dtype())
                          : scatter.reduction == Reduction::Max ? grid.amax(dim + 1)
                                                                : grid.amin(dim + 1);
    if (runs >= entries)
        return {values.slice(dim, 0, entries), isReached ? std::optional(isReached->slice(0, 0, entries)) : isReached};
    return {values.padded(dim, entries - runs), isReached->padded(0, entries - runs)};
}

Combined bySorting(const ScatterReduce& scatter, std::int64_t entries)
{
    const int dim = scatter.dim;
    const int axis = indexAxis(scatter);
    const std::int64_t count = scatter.index.size(axis);
    const auto [sorted, order] = scatter.index.smallest(count, axis);
    Tensor values = prepended(neutral(scatter), take(scatter.values, dim, order), dim);

    const Tensor continues = equal(sorted, prepended(-1, sorted, axis).slice(axis, 0, count));
    const Tensor before = sorted.builder().arange(count).along(axis, sorted.rank());
    Tensor links = prepended(0, where(continues, before, 0), axis);
    for (std::int64_t reach = 1; reach < count; reach *= 2) {
        if (reach > 1)
            links = take(links, axis, links);
        values = combine(scatter.reduction, values, take(values, dim, links));
    }
    const Tensor counts = countsOf(scatter, entries);
    const Tensor last = take(values, dim, counts.cumsum(axis));
    return {last, notEqual(counts, 0)};
}

} // namespace

Tensor ScatterReduce::into(const Tensor& target) const
{
    if (reduction == Reduction::Sum || reduction == Reduction::Mean)
        return added(*this, target);
    const Combined combined = runLength ? byRuns(*this, target.size(dim)) : bySorting(*this, target.size(dim));
    const Tensor result = includesSelf ? combine(reduction, combined.values, target) : combined.values;
    return combined.isReached ? where(spread(*this, *combined.isReached), result, target) : result;
}

} // namespace passlens
