#include "engine/checks/rule.h"
#include "engine/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace passlens {
namespace {

/// Another way to write an operator, and the operator that it needs the backend to take.
struct Alternative {
    std::string_view operatorName;
    std::string_view needs;
    std::string_view advice;
};

constexpr Alternative alternatives[] = {
    {"aten.mm.default", "aten.bmm.default", "Use nn.Linear, or give both sides a batch dimension."},
    {"aten.neg.default", "aten.mul.Tensor", "Multiply by -1 instead."},
    {"aten.pow.Tensor_Scalar", "aten.mul.Tensor", "Write a square as x * x."},
    {"aten.reciprocal.default", "aten.div.Tensor", "Divide a tensor of ones by it instead."},
    {"aten.split_with_sizes_copy.default", "aten.slice_copy.Tensor", "Take slices instead of chunk or split."},
    {"aten.sum.dim_IntList", "aten.mean.dim", "Take the mean, and multiply it by the length."},
    {"aten.index_select.default", "aten.embedding.default", "Look rows up with F.embedding instead."},
    {"aten._adaptive_avg_pool2d.default", "aten.avg_pool2d.default", "Use avg_pool2d with a fixed kernel."},
};

/// Names the first later release whose backend takes the operator.
std::string upgradeFor(const Inspection& inspection, std::string_view operatorName)
{
    const Target& target = *inspection.options.target;
    for (const std::string_view release : target.releases) {
        if (!inspection.isBuilt && release > inspection.backend->version()
            && Backend(target.name, release).accepts(operatorName))
            return fmt::format(" ExecuTorch {} takes it.", release);
    }
    return {};
}

std::string adviceFor(const Inspection& inspection, std::string_view operatorName)
{
    if (inspection.isBuilt)
        return "Check the .pt2 that this was built from, to see why.";
    if (operatorName.starts_with("higher_order."))
        return "Compute both branches and choose with torch.where, or unroll the loop.";
    const auto* other = std::ranges::find(alternatives, operatorName, &Alternative::operatorName);
    if (other != std::end(alternatives) && inspection.backend->accepts(other->needs))
        return std::string(other->advice);
    return "Write it with operators that the backend takes, or move it to the start or the end of the model.";
}

/// Why, and at what cost.
std::string causeOf(const Inspection& inspection, const std::string& name)
{
    if (inspection.isBuilt)
        return "is in no delegate, and runs on the CPU.";
    std::string cause =
        name.starts_with("higher_order.")
            ? "runs on the CPU with all that is in it, since the partitioner does not look inside."
            : fmt::format("runs on the CPU, since {} does not take it.", inspection.options.target->title);
    const auto counts = std::ranges::find(inspection.result.cpu, name, &CpuOperator::name);
    if (counts == inspection.result.cpu.end() || counts->cost == 0)
        return cause;
    return fmt::format("{} {} {}.", cause,
                       counts->count == 1 ? "It costs" : fmt::format("Its {} calls cost", counts->count),
                       counted(counts->cost, "partition"));
}

std::vector<Finding> findFallbacks(const Inspection& inspection)
{
    // By node and operator: whether a call depends on an input. The others can be computed ahead.
    std::map<std::pair<NodeId, EdgeGraph::Index>, bool> calls;
    for (const EdgeGraph::Call& call : inspection.edge.calls) {
        const auto& [name, isKnown] = inspection.edge.operatorOf(call);
        // What the backend takes is on the CPU only with its branch. Sizes and assertions are nobody's choice.
        const bool isTaken =
            inspection.isBuilt ? isDelegate(name) : inspection.backend && inspection.backend->accepts(name);
        if (inspection.backend && isKnown && !isTaken
            && (kernelOf(name) != Kernel::BuiltIn || name.starts_with("higher_order.")))
            calls[{call.origin, call.kind}] |= call.readsInput || call.isNested || inspection.isBuilt;
    }
    std::map<EdgeGraph::Index, std::array<std::string, 3>> texts;
    std::vector<Finding> findings;
    for (const auto& [key, readsInput] : calls) {
        const auto [id, kind] = key;
        const std::string& name = inspection.edge.operators[kind].name;
        if (!texts.contains(kind))
            texts[kind] = {causeOf(inspection, name), adviceFor(inspection, name), upgradeFor(inspection, name)};
        const auto& [cause, advice, upgrade] = texts[kind];
        findings.push_back(
            {.node = id,
             .message = causeIn(inspection.program.node(id), name) + " " + cause,
             .remedy =
                 (readsInput ? advice : "That call depends on no input: compute it once, and keep it as a buffer.")
                 + upgrade});
    }
    return findings;
}

} // namespace

Rule cpuFallbackRule()
{
    return {"cpu-fallback", {}, findFallbacks};
}

} // namespace passlens
