#include "engine/gnn/padding/call.h"
#include "engine/gnn/scatter/index_structure.h"
#include "engine/gnn/scatter/reductions.h"
#include "engine/passes/eliminate_dead_code.h"
#include "engine/passes/pass.h"
#include "engine/passes/results.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens {
namespace {

Reduction reductionOf(const Node& node)
{
    constexpr std::pair<const char*, Reduction> names[] = {
        {"sum", Reduction::Sum}, {"mean", Reduction::Mean}, {"prod", Reduction::Prod}, {"amax", Reduction::Max},
        {"max", Reduction::Max}, {"amin", Reduction::Min},  {"min", Reduction::Min},
    };
    for (const auto& [name, reduction] : names) {
        if (node.argument("reduce") && *node.argument("reduce") == Argument(name))
            return reduction;
    }
    throw Error("its reduction is none of sum, mean, prod, amax and amin");
}

Tensor operand(Builder& builder, const Node& node, std::string_view name)
{
    const Argument* argument = node.argument(name);
    if (!argument || !argument->get<NodeId>())
        throw Error("its argument {} is not a tensor", name);
    return builder.tensor(*argument->get<NodeId>());
}

void checkTypes(Reduction reduction, const Tensor& target, const Tensor& values)
{
    const DType dtype = target.dtype();
    const bool isNumber = (dtype >= DType::UInt8 && dtype <= DType::Float64) || dtype == DType::BFloat16;
    if (!isNumber && (dtype != DType::Bool || reduction == Reduction::Mean))
        throw Error("the portable kernels cannot compute it in {}", dtypeName(dtype));
    if (values.dtype() != dtype)
        throw Error("it writes {} into {}", dtypeName(values.dtype()), dtypeName(dtype));
}

/// Whether all that reads the call's result first cuts off this entry and those after it, as a guard does.
bool isCutOff(const Rewriter& rewriter, const Call& call, int dim, std::int64_t entry)
{
    return std::ranges::all_of(rewriter.users(call.id), [&](NodeId user) {
        const Call slice(rewriter, user);
        const std::int64_t end = slice.integer("end").value_or(-1);
        return slice.family == "slice" && slice.dims(call.rank()) == std::vector{dim} && end >= 0 && end <= entry;
    });
}

/// Where the index is narrower than the target, the rest of the target stays as it is.
Tensor applied(const ScatterReduce& scatter, const Tensor& target)
{
    for (int axis = 0; axis < target.rank(); ++axis) {
        const std::int64_t width = scatter.values.size(axis);
        if (axis == scatter.dim || width == target.size(axis))
            continue;
        const Tensor written = applied(scatter, target.slice(axis, 0, width));
        return cat({written, target.slice(axis, width, target.size(axis))}, axis);
    }
    return scatter.into(target);
}

Tensor replacement(const Rewriter& rewriter, const Aliases& aliases, Builder& builder, const Call& call,
                   bool writesBack)
{
    const Reduction reduction = reductionOf(call.node);
    const Tensor target = operand(builder, call.node, "self");
    const Tensor index = operand(builder, call.node, "index");
    Tensor values = operand(builder, call.node, "src");
    checkTypes(reduction, target, values);
    if (index.elementCount() == 0)
        return builder.call("clone.default", {{"self", target.id()}}, target.dtype(), target.shape());

    constexpr int maxRank = 16; // of a tensor in ExecuTorch
    const std::optional<std::vector<int>> dims = call.dims(target.rank());
    if (!dims || target.rank() > maxRank || index.rank() != target.rank() || values.rank() != target.rank())
        throw Error("its tensors need one rank from 1 to {}, and its dimension must be among theirs", maxRank);
    const int dim = dims->front();
    for (int axis = 0; axis < index.rank(); ++axis) {
        if (index.size(axis) > values.size(axis) || (axis != dim && index.size(axis) > target.size(axis)))
            throw Error("its index {} is larger than its values or its target", shapeText(index.shape()));
        values = values.slice(axis, 0, index.size(axis));
    }

    const Argument* includesSelf = call.node.argument("include_self");
    ScatterReduce scatter{.reduction = reduction,
                          .includesSelf = !includesSelf || *includesSelf != Argument(false),
                          .dim = dim,
                          .values = values,
                          .index = indexLine(rewriter, aliases, index, dim).value_or(index).to(DType::Int64)};
    // An index below 0 is an error in PyTorch, so such a filler never gets here.
    const auto isUnread = [&](std::int64_t filler) {
        return filler < 0 || (!writesBack && isCutOff(rewriter, call, dim, filler));
    };
    const std::optional<Runs> runs =
        scatter.index.rank() == 1 ? runsIn(rewriter, aliases, scatter.index.id()) : std::nullopt;
    if (runs && std::ranges::all_of(runs->fillers, isUnread)) {
        scatter.runLength = runs->length;
        scatter.hasGaps = !runs->fillers.empty();
    }
    return applied(scatter, target);
}

void replace(Rewriter& rewriter, Aliases& aliases, const Call& call)
{
    rewriter.beginStep(call.id,
                       fmt::format("{} has no portable kernel in ExecuTorch. Operators that have one now compute it.",
                                   call.node.name));
    rewriter.openGroup("scatter-reduce");
    Builder builder(rewriter, call.id);
    try {
        const Tensor target = operand(builder, call.node, "self");
        const ValuePtr contiguous = builder.tensorValue(target.dtype(), target.shape());
        const bool writesBack = call.traits().isInPlace
                                && (!isFresh(rewriter, target.id()) || call.node.value->strides != contiguous->strides);
        NodeId result = replacement(rewriter, aliases, builder, call, writesBack).id();
        if (writesBack)
            result = builder.call("copy_.default", {{"self", target.id()}, {"src", result}}, call.node.value);
        rewriter.replaceUses(call.id, result);
        aliases.replace(call.id, result);
    } catch (const Error&) {
        builder.discard();
        throw;
    }
    eraseWithInputs(rewriter, call.id);
}

void replaceAll(Rewriter& rewriter, const PassOptions&)
{
    for (const GraphId graph : rewriter.graphs()) {
        Aliases aliases(rewriter, graph);
        for (const NodeId id : rewriter.nodes(graph)) {
            if (!rewriter.contains(id))
                continue;
            const std::string_view name = rewriter.node(id).operatorName();
            try {
                if (name == "aten.scatter_reduce.two" || name == "aten.scatter_reduce_.two")
                    replace(rewriter, aliases, Call(rewriter, id));
            } catch (const Error& error) {
                rewriter.decline(id, fmt::format("It stays, without a portable kernel: {}.", error.what()));
            }
        }
    }
}

} // namespace

Pass replaceScatterReducePass()
{
    return {"replace-scatter-reduce",
            "Computes scatter_reduce, which has no portable kernel in ExecuTorch, with operators that have one.",
            {},
            replaceAll};
}

} // namespace passlens
