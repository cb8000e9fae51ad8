// What the builders of Samsung's backend ask of a call's arguments, and how its partitioner treats constants.

#include "engine/graph/operators.h"
#include "engine/prediction/vendors.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>

namespace passlens {
namespace {

/// A call in the edge graph, with the node that it comes from. The node's arguments are the call's own only where the
/// node is the same operator under another name.
class EnnCall {
public:
    const Program& program;
    const std::vector<std::vector<NodeId>>& users;
    const Verdict& call;
    std::span<const Verdict> siblings; ///< all calls that the node decomposes into
    const Node& node = program.node(call.node);

    bool is(std::string_view name) const { return call.operatorName == name; }
    /// Whether the node calls one of these operators, in any overload or in place.
    bool comesFrom(std::string_view names) const
    {
        std::string_view name = split(node.shortOperatorName(), '.').front();
        name.remove_suffix(name.ends_with('_') ? 1 : 0);
        return std::ranges::count(split(names, ' '), name) > 0;
    }
    Argument argument(std::string_view key, const Argument& otherwise = {}) const
    {
        const Argument* found = argumentAt(node, key);
        return found ? *found : otherwise;
    }
    std::vector<Argument> list(std::string_view key) const
    {
        const Argument found = argument(key);
        return found.get<Sequence>() ? found.get<Sequence>()->items : std::vector<Argument>();
    }
    const Value& input(std::string_view key) const
    {
        const Argument found = argument(key);
        return found.get<NodeId>() ? *program.node(*found.get<NodeId>()).value : *Value::none();
    }
    bool isLastAxis(const Argument& dim, std::size_t rank) const
    {
        return dim == Argument(-1) || dim == Argument(static_cast<std::int64_t>(rank) - 1);
    }
    bool readsSecondResult() const
    {
        return std::ranges::any_of(users[indexOf(call.node)], [&](NodeId user) {
            return program.node(user).arguments.back().value == Argument(1) && !users[indexOf(user)].empty();
        });
    }
};

/// Why the builder of expand refuses to go from one shape to the other. Empty if it does not.
std::string_view expandProblem(std::span<const Size> from, std::span<const Size> to)
{
    if (from.size() > to.size())
        return {};
    const std::size_t added = to.size() - from.size();
    if (std::ranges::any_of(to.first(added), [](const Size& size) { return size != Size{1}; }))
        return "Samsung's builder cannot add a dimension that is longer than 1.";
    std::size_t grown = 0;
    for (std::size_t axis = 0; axis < from.size(); ++axis)
        grown += from[axis].value != to[added + axis].value ? 1 : 0;
    return grown > 1 ? "Samsung's builder expands only one dimension at a time." : "";
}

/// A product of matrices first expands each operand to the batch dimensions of the result.
std::string_view matmulProblem(const EnnCall& edge)
{
    const bool isFirst =
        &*std::ranges::find(edge.siblings, edge.call.operatorName, &Verdict::operatorName) == &edge.call;
    const std::span<const Size> left = edge.input("0self").shape;
    const std::span<const Size> right = edge.input("1other").shape;
    const std::span<const Size> result = edge.node.value->shape;
    const auto batchOf = [](std::span<const Size> shape, std::size_t matrixRank) {
        return shape.first(shape.size() - std::min(shape.size(), matrixRank));
    };
    return expandProblem(batchOf(isFirst ? left : right, 2),
                         batchOf(result, (left.size() > 1 ? 1 : 0) + (right.size() > 1 ? 1 : 0)));
}

std::string_view convolutionProblem(const EnnCall& edge)
{
    const bool isGeneral = edge.comesFrom("convolution");
    const bool isTransposed = isGeneral ? edge.argument("6transposed") == Argument(true)
                                        : edge.comesFrom("conv_transpose1d conv_transpose2d conv_transpose3d");
    const std::size_t rank = edge.input("1weight").shape.size();
    const std::vector<Argument> padding = edge.list(isGeneral ? "7output_padding" : "5output_padding");
    if (isTransposed && edge.argument(isGeneral ? "8groups" : "6groups", 1) != Argument(1))
        return "Samsung's builder takes no transposed convolution with groups.";
    if (isTransposed && (rank != 4 || std::ranges::count(padding, Argument(0)) != std::ssize(padding)))
        return "Samsung's builder takes a transposed convolution only in two dimensions, and without output_padding.";
    return rank > 4 ? "Samsung's builder takes no convolution in three dimensions." : "";
}

/// Why the call's builder returns false. Empty if it does not.
std::string_view refusal(const EnnCall& edge)
{
    const Argument alpha = edge.node.argument("alpha") ? *edge.node.argument("alpha") : 1;
    if ((edge.is("aten.add.Tensor") || edge.is("aten.sub.Tensor")) && edge.comesFrom("add sub rsub subtract")
        && alpha != Argument(1) && alpha != Argument(1.0))
        return "Samsung's builder takes no alpha other than 1.";
    if (edge.is("aten.convolution.default"))
        return convolutionProblem(edge);
    if (edge.is("aten.expand_copy.default") && edge.comesFrom("expand expand_as expand_copy broadcast_to"))
        return expandProblem(edge.input("0self").shape, edge.node.value->shape);
    if (edge.is("aten.expand_copy.default") && edge.comesFrom("matmul linalg_matmul"))
        return matmulProblem(edge);
    if (edge.is("aten.index.Tensor")) {
        const std::vector<Argument> indices = edge.list("1indices");
        const auto count =
            edge.comesFrom("index") ? std::ssize(indices) - std::ranges::count(indices, Argument())
            : edge.comesFrom("grid_sampler grid_sampler_2d upsample_bicubic2d upsample_nearest3d upsample_trilinear3d")
                ? 2
                : 1;
        return count == 1 ? "" : "Samsung's builder indexes only one dimension at a time.";
    }
    if (edge.is("aten.clamp.default") && edge.comesFrom("clamp clamp_min clamp_max clip")
        && edge.input("0self").dtype == DType::Int64)
        return "Samsung's builder clamps no int64 tensor.";
    if (edge.is("aten.mean.dim") && edge.node.value->dtype == DType::Float64)
        return "Samsung's builder takes no mean in float64.";
    if (edge.is("aten.mean.dim") && edge.comesFrom("mean") && argumentAt(edge.node, "1dim")
        && edge.argument("1dim").isNone())
        return "Samsung's builder needs the dimensions of a mean.";
    if (edge.is("aten.max.dim") && edge.readsSecondResult())
        return "Samsung's builder does not yield the indices of a maximum.";
    if (edge.is("aten.pixel_unshuffle.default") && edge.input("0self").shape.size() != 4)
        return "Samsung's builder needs four dimensions.";
    if (edge.is("aten.copy.default") && edge.comesFrom("copy") && edge.input("1src").isTensor()
        && edge.input("1src").shape != edge.node.value->shape)
        return "Samsung's builder does not broadcast in a copy.";
    if (edge.is("aten.upsample_bilinear2d.vec") && edge.argument("1output_size").isNone())
        return "Samsung's builder needs a size, and takes no scale_factor.";
    return {};
}

/// Why the call's builder throws. Empty if it does not.
std::string_view failure(const EnnCall& edge)
{
    if (edge.is("aten.topk.default") && edge.comesFrom("topk")
        && (!edge.isLastAxis(edge.argument("2dim", -1), edge.input("0self").shape.size())
            || edge.argument("3largest") == Argument(false) || edge.argument("4sorted") == Argument(false)))
        return "Samsung's builder takes only the largest values, sorted, along the last dimension.";
    if (edge.is("aten.layer_norm.default") && edge.list("1normalized_shape").size() > 1)
        return "Samsung's builder normalizes only the last dimension.";
    if (edge.is("aten.max_pool2d_with_indices.default") && edge.readsSecondResult())
        return "Samsung's builder does not yield the indices of a pooling.";
    if (const Argument value = edge.argument("2value", 0); edge.is("aten.constant_pad_nd.default")
                                                           && edge.comesFrom("constant_pad_nd") && value != Argument(0)
                                                           && value != Argument(0.0))
        return "Samsung's builder pads only with 0.";
    if (const Argument* format = edge.node.argument("memory_format");
        edge.is("aten._to_copy.default") && format && format->get<Constant>()
        && format->get<Constant>()->text != "torch.contiguous_format")
        return "Samsung's builder converts only to the contiguous memory format.";
    if (const Argument divisor = edge.argument("6divisor_override");
        edge.is("aten.avg_pool2d.default") && !divisor.isNone()) {
        const std::vector<Argument> kernel = edge.list("1kernel_size");
        const auto side = [](const Argument& item) {
            return item.get<std::int64_t>() ? *item.get<std::int64_t>() & 0xffff : 0;
        };
        if (!kernel.empty() && divisor != Argument(side(kernel.front()) * side(kernel.back())))
            return "Samsung's builder takes no divisor_override.";
    }
    const auto isWeight = [&](const Argument& item) {
        return item.get<NodeId>() && edge.program.node(*item.get<NodeId>()).isWeight();
    };
    if (edge.is("aten.cat.default") && edge.comesFrom("cat concat concatenate")
        && std::ranges::count_if(edge.list("0tensors"), isWeight) > 1)
        return "Samsung's builder joins at most one weight.";
    return {};
}

/// A dtype that Samsung's builders do not know, among the tensors that the node reads and yields.
std::optional<DType> unknownDType(const EnnCall& edge)
{
    // The partitioner takes these without a builder.
    constexpr std::string_view unchecked[] = {"getitem",
                                              "aten.addmm.default",
                                              "aten.alias_copy.default",
                                              "aten.clone.default",
                                              "aten.pow.Tensor_Scalar",
                                              "aten.as_strided_copy.default"};
    constexpr DType known[] = {DType::Unknown, DType::Float16, DType::Float32, DType::Int8,  DType::Int16,
                               DType::Int32,   DType::Int64,   DType::UInt8,   DType::UInt16};
    const std::string& name = edge.call.operatorName;
    if (std::ranges::count(unchecked, name) > 0 || name.ends_with(".Scalar")
        || name.starts_with("quantized_decomposed."))
        return std::nullopt;
    std::optional<DType> found;
    const auto look = [&](const Value& value) {
        if (value.isTensor() && std::ranges::count(known, value.dtype) == 0)
            found = value.dtype;
    };
    edge.node.forEachInput([&](NodeId input) { look(*edge.program.node(input).value); });
    // A decomposition reads a mask with operators that have no builder.
    if (found == DType::Bool && edge.siblings.size() > 1)
        found.reset();
    look(edge.node.value->items.empty() ? *edge.node.value : *edge.node.value->items.front());
    return found;
}

/// Whether the answer depends on the arguments of a call that the node only decomposes into.
bool isGuess(const EnnCall& edge)
{
    // A decomposition may compute with a dynamic size, or fix it.
    const Value& result = edge.node.value->items.empty() ? *edge.node.value : *edge.node.value->items.front();
    if ((edge.siblings.size() > 1 || edge.comesFrom("einsum")) && !std::ranges::all_of(result.shape, &Size::isStatic)
        && !edge.comesFrom("matmul scaled_dot_product_attention"))
        return true;
    if (edge.is("aten.expand_copy.default")
        && !edge.comesFrom("expand expand_as expand_copy broadcast_to repeat_interleave matmul linalg_matmul")) {
        // In attention it changes nothing, unless the operands' batch dimensions differ.
        std::vector<std::vector<Size>> batches;
        edge.node.forEachInput([&](NodeId input) {
            const std::vector<Size>& shape = edge.program.node(input).value->shape;
            if (batches.size() < 2)
                batches.emplace_back(shape.begin(), shape.end() - std::min<std::ptrdiff_t>(std::ssize(shape), 2));
        });
        return !edge.comesFrom("scaled_dot_product_attention") || batches.size() < 2
               || !expandProblem(batches[0], batches[1]).empty() || !expandProblem(batches[1], batches[0]).empty();
    }
    if (edge.is("aten.clamp.default"))
        return edge.node.shortOperatorName().find("sample") != std::string_view::npos;
    return (edge.is("aten.index.Tensor") && !edge.comesFrom("index"))
           || (edge.is("aten.copy.default") && !edge.comesFrom("copy"));
}

/// The calls that the partitioner can compute ahead, which it takes whatever their operator is.
std::vector<bool> constantCalls(const std::vector<Verdict>& calls)
{
    std::vector<bool> isConstant;
    for (const Verdict& call : calls) {
        const std::string& name = call.operatorName;
        const bool isSkipped =
            name.starts_with("higher_order.") || operatorTraits(name).value_or(OperatorTraits()).isImpure;
        isConstant.push_back(
            !call.readsInput && !call.isNested && !isSkipped
            && std::ranges::all_of(call.inputs, [&](std::uint32_t input) { return isConstant[input]; }));
    }
    return isConstant;
}

void judgeForSamsung(const Program& program, std::vector<Verdict>& calls)
{
    const std::vector<std::vector<NodeId>> users = program.users();
    const std::vector<bool> isConstant = constantCalls(calls);
    auto end = calls.begin();
    std::span<const Verdict> siblings;
    for (std::size_t index = 0; index < calls.size(); ++index) {
        Verdict& call = calls[index];
        if (&call == std::to_address(end)) {
            const auto first = end;
            end = std::find_if(first, calls.end(), [&](const Verdict& each) { return each.node != call.node; });
            siblings = {first, end};
        }
        const EnnCall edge{program, users, call, siblings};
        const bool isInteger = edge.node.value->isTensor() && !isFloatingPoint(edge.node.value->dtype);
        // A matmul becomes mm if its operand is contiguous, and decomposing an attention changes that.
        if (const Argument operand = edge.argument("0self"); edge.is("aten.mm.default") && operand.get<NodeId>())
            call.isApproximate |=
                program.node(*operand.get<NodeId>()).calls("torch.ops.aten.scaled_dot_product_attention.default");
        if (!call.isAccepted) {
            call.isAccepted = isConstant[index] || edge.is("aten.sym_size.int") || edge.is("operator.add")
                              || edge.is("operator.floordiv")
                              || (isInteger && call.operatorName.starts_with("aten.remainder."));
        } else if (const std::string_view problem = failure(edge); !problem.empty() && !call.isNested) {
            refuse(call, std::string(problem));
            call.isFatal = true;
        } else if (const std::string_view reason = refusal(edge); !reason.empty()) {
            refuse(call, std::string(reason));
        } else if (const std::optional<DType> dtype = unknownDType(edge); dtype && !call.isNested) {
            refuse(call, fmt::format("Samsung's builders do not know {}.", dtypeName(*dtype)));
            call.isFatal = true;
            call.isApproximate |= *dtype == DType::Bool && siblings.size() > 1;
            call.remedy = *dtype == DType::Bool ? "Keep the mask in float32, or make it with torch.where."
                                                : "Compute in float32.";
        } else {
            call.isApproximate |= isGuess(edge);
        }
    }
}

/// A constant leaves its partition, with all that it is computed from, if anything outside that partition reads it.
void pruneForSamsung(const Program& program, std::vector<Verdict>& calls)
{
    const std::vector<bool> isConstant = constantCalls(calls);
    std::vector<bool> leaves(calls.size());
    std::vector<NodeId> results;
    program.node(program.graph().nodes.back()).forEachInput([&](NodeId result) { results.push_back(result); });
    for (std::size_t index = calls.size(); index-- > 0;) {
        Verdict& call = calls[index];
        const bool isLastOfNode = index + 1 == calls.size() || calls[index + 1].node != call.node;
        leaves[index] =
            leaves[index] || (isConstant[index] && isLastOfNode && std::ranges::count(results, call.node) > 0);
        for (const std::uint32_t input : call.inputs) {
            if (!isConstant[input])
                continue;
            const bool isElsewhere = calls[input].partition != call.partition;
            leaves[input] = leaves[input] || leaves[index] || isElsewhere;
            // A constant fits into any partition, and torch.fx may choose another one than we do.
            calls[input].isApproximate |=
                isElsewhere && !leaves[index] && call.partition > 0 && calls[input].partition > 0;
        }
        if (leaves[index] && call.partition > 0)
            refuse(call, "It depends on no input, and its result is needed outside its partition.");
    }
    const auto isDelegated = [](const Verdict& call) { return call.partition > 0; };
    const auto only = std::ranges::find_if(calls, isDelegated);
    if (std::ranges::count_if(calls, isDelegated) == 1
        && (only->operatorName == "aten.clone.default" || only->operatorName == "aten.alias_copy.default"))
        refuse(*only, "It would be a partition that computes nothing.");
}

} // namespace

const VendorRules samsungRules{judgeForSamsung, pruneForSamsung};

} // namespace passlens
