#include "engine/checks/rule.h"
#include "engine/graph/metric.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace passlens {
namespace {

/// Why, and at what cost.
std::string causeOf(const Verdict& verdict, const Delegation& delegation, const RankedRefusal& ranked)
{
    if (verdict.isFatal)
        return "stops the lowering with an exception. " + verdict.reason;
    std::string cause = "runs on the CPU.";
    if (verdict.operatorName.starts_with("higher_order."))
        cause = "runs on the CPU with all that is in it, since the partitioner does not look inside.";
    else if (delegation.basis == Delegation::Basis::Recorded)
        cause +=
            verdict.reason.empty() ? " The partitioner gave no reason." : " The reason: " + asSentence(verdict.reason);
    else if (!verdict.reason.empty())
        cause += " " + verdict.reason;
    if (!ranked.owner)
        return cause;
    if (const std::size_t calls = ranked.refusal->nodes.size(); ranked.refusal->milliseconds > 0)
        cause += fmt::format(" {} {}.", calls == 1 ? "It takes" : fmt::format("The model's {} such calls take", calls),
                             Metric{.unit = Metric::Unit::Milliseconds}.text(*ranked.refusal->milliseconds));
    return std::string(trimmed(cause + " " + ranked.owner->gain()));
}

/// Whether it is the lowering as a whole that is at fault, and no operator.
bool wasNeverPartitioned(const Inspection& inspection)
{
    const Delegation& delegation = inspection.result.delegation;
    return inspection.hasPartitioner() && delegation.basis != Delegation::Basis::Predicted
           && delegation.partitions.empty()
           && std::ranges::all_of(delegation.verdicts, &std::string::empty, &Verdict::reason);
}

} // namespace

std::vector<Finding> findFallbacks(const Inspection& inspection)
{
    if (!inspection.hasPartitioner() || (!inspection.options.target && wasNeverPartitioned(inspection)))
        return {};
    std::map<std::pair<NodeId, std::string_view>, RankedRefusal> ranked;
    for (const RankedRefusal& row : rankedRefusals(inspection.result.cpu)) {
        for (const NodeId node : row.refusal->nodes)
            ranked.try_emplace({node, row.owner->name}, row);
    }
    const Delegation& delegation = inspection.result.delegation;
    std::vector<Finding> findings;
    std::set<std::pair<NodeId, std::string_view>> reported;
    for (const Verdict& verdict : inspection.verdicts()) {
        // What the backend takes is on the CPU only with its branch. Sizes and assertions are nobody's choice.
        const std::string& name = verdict.operatorName;
        if ((verdict.isKnown || delegation.basis != Delegation::Basis::Predicted) && !verdict.isAccepted
            && (kernelOf(name) != Kernel::BuiltIn || name.starts_with("higher_order."))
            && reported.emplace(verdict.node, name).second)
            findings.push_back({.severity = verdict.isFatal ? Severity::Error : Severity::Warning,
                                .node = verdict.node,
                                .message = causeIn(inspection.program.node(verdict.node), name) + " "
                                           + causeOf(verdict, delegation, ranked[{verdict.node, name}]),
                                .remedy = remedyFor(verdict),
                                .remedyPass = verdict.remedyPass});
    }
    return findings;
}

std::vector<Finding> findMissingDelegates(const Inspection& inspection)
{
    const CheckResult& result = inspection.result;
    const auto largest = std::ranges::find(result.cpu, false, &CpuOperator::isFree);
    if (inspection.options.target || result.delegation.basis == Delegation::Basis::Predicted
        || !result.delegation.partitions.empty() || largest == result.cpu.end())
        return {};
    return {
        {.node = largest->nodes.front(),
         .message = fmt::format("Nothing is delegated, so the whole model ({}) runs in ExecuTorch's own CPU kernels. "
                                "Those are often many times slower than a backend.",
                                counted(result.cpuCalls(), "call")),
         .remedy = wasNeverPartitioned(inspection)
                       ? "Lower it with a backend, as in to_edge_transform_and_lower(program, "
                         "partitioner=[XnnpackPartitioner()])."
                       : "The partitioner refused every operator. See its reasons, or choose another backend."}};
}

} // namespace passlens
