#include "engine/gnn/padding/marks.h"
#include "engine/gnn/substitute/replacements.h"
#include "engine/passes/builder/functions.h"
#include "engine/support/error.h"

namespace passlens::replacements {

namespace {

/// How often `index` names each of `count` things.
Tensor occurrences(const Tensor& index, std::int64_t count, DType dtype)
{
    const Tensor zeros = index.builder().full({count}, 0, dtype);
    return zeros.scatterAdd(0, index, index.builder().full(index.shape(), 1, dtype));
}

Tensor isNoLoop(const Tensor& edges)
{
    if (edges.rank() != 2 || edges.size(0) != 2)
        throw Error("an edge list has two rows, and this one has shape {}", shapeText(edges.shape()));
    const Tensor source = edges.select(0, 0);
    return notEqual(source, edges.select(0, 1));
}

} // namespace

Results removeSelfLoops(OpaqueCall& call)
{
    const Tensor edges = call.tensor("edge_index");
    const Tensor kept = isNoLoop(edges);
    Results results{markPaddedEdges(kept, edges)};
    if (const std::optional<Tensor> attributes = call.optionalTensor("edge_attr"))
        results.push_back(markPaddedValues(kept, *attributes));
    return results;
}

Results clusterGcnNorm(OpaqueCall& call)
{
    Tensor edges = call.tensor("edge_index");
    const DType indexType = edges.dtype();
    const std::int64_t nodes = call.integer("num_nodes", 1);
    const bool addsLoops = call.flag("add_self_loops");
    if (addsLoops) {
        const Tensor others = markPaddedEdges(isNoLoop(edges), edges);
        edges = cat({others, call.builder().arange(nodes).to(indexType).expand({2, nodes})}, 1);
    }

    const Tensor target = edges.select(0, 1).to(DType::Int64);
    const Tensor isLoop = equal(edges.select(0, 0), target);
    const Tensor share = occurrences(target, nodes, DType::Float32).clamp(1).reciprocal();
    const Tensor weights = share.indexSelect(0, target);
    // PyG adds the share of node n to the nth loop, whichever node that loop is on.
    const Tensor loopShare = addsLoops ? weights : share.indexSelect(0, (isLoop.cumsum(0) - 1).clamp(0, nodes - 1));
    return {edges, where(isLoop, weights + loopShare * call.number("diag_lambda"), weights)};
}

Results mfConv(OpaqueCall& call)
{
    const Tensor h = call.tensor("h");
    const std::optional<Tensor> root = call.optionalTensor("root");
    const std::vector<Tensor> weights = call.tensors("weights");
    const std::vector<Tensor> biases = call.tensors("biases");
    const std::vector<Tensor> rootWeights = call.tensors("root_weights");
    if (weights.empty() || (!biases.empty() && biases.size() != weights.size())
        || (root && rootWeights.size() != weights.size()))
        throw Error("its lists of weights must have one entry for each degree");

    const auto transformed = [&](std::size_t degree) {
        const Tensor out = linear(h, weights[degree], biases.empty() ? std::nullopt : std::optional(biases[degree]));
        return root ? out + linear(*root, rootWeights[degree]) : out;
    };
    const int nodeAxis = h.axis(static_cast<int>(call.integer("node_dim", -h.rank(), h.rank())));
    const Tensor degrees = occurrences(call.index("index"), h.size(nodeAxis), DType::Int64).along(nodeAxis, h.rank());
    Tensor out = transformed(weights.size() - 1); // also for every higher degree
    for (std::size_t degree = 0; degree + 1 < weights.size(); ++degree) {
        const Tensor hasDegree = equal(degrees, static_cast<std::int64_t>(degree));
        out = where(hasDegree, transformed(degree), out);
    }
    return {out};
}

Results heteroLinear(OpaqueCall& call)
{
    const Tensor x = call.tensor("x");
    const Tensor types = call.index("type_vec");
    const Tensor byType = matmul(x, call.tensor("weight"));
    const Shape shape{byType.size(1), byType.size(2)};
    const Tensor out = byType.gather(0, types.unsqueeze(1).expand({1, shape[0], shape[1]})).reshape(shape);
    const std::optional<Tensor> bias = call.optionalTensor("bias");
    return {bias ? out + bias->indexSelect(0, types) : out};
}

Results instanceNorm(OpaqueCall& call)
{
    const Tensor x = call.tensor("x");
    const std::optional<Tensor> runningMean = call.optionalTensor("running_mean");
    const std::optional<Tensor> batch = runningMean ? std::nullopt : call.optionalIndex("batch");
    const std::int64_t graphs = call.integer("batch_size", 1);

    // The mean over each node's graph, in a shape that broadcasts to the nodes.
    std::optional<Tensor> sizes;
    std::optional<Tensor> rows;
    if (batch) {
        sizes = occurrences(*batch, graphs, x.dtype()).clamp(1).unsqueeze(1);
        rows = batch->unsqueeze(1).expand(x.shape());
    }
    const auto mean = [&](const Tensor& values) {
        if (!batch)
            return values.mean(0);
        const Tensor sums = call.builder().full({graphs, x.size(1)}, 0, x.dtype()).scatterAdd(0, *rows, values);
        return (sums / *sizes).indexSelect(0, *batch);
    };

    const Tensor centred = x - (runningMean ? *runningMean : mean(x));
    const Tensor variance = runningMean ? call.tensor("running_var") : mean(centred * centred);
    const Tensor out = centred / (variance + call.number("eps")).sqrt();
    const std::optional<Tensor> weight = call.optionalTensor("weight");
    const std::optional<Tensor> bias = call.optionalTensor("bias");
    return {weight && bias ? out * *weight + *bias : out};
}

} // namespace passlens::replacements
