#include "engine/checks/rule.h"
#include "engine/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace passlens {
namespace {

std::string remedyOf(const Verdict& verdict)
{
    if (!verdict.readsInput && !verdict.isNested)
        return "That call depends on no input: compute it once, and keep it as a buffer.";
    if (verdict.operatorName.starts_with("higher_order."))
        return "Compute both branches and choose with torch.where, or unroll the loop.";
    return verdict.remedy.empty()
               ? "Write it with operators that the backend takes, or move it to the start or the end of the model."
               : verdict.remedy;
}

/// Why, and at what cost.
std::string causeOf(const Inspection& inspection, const Verdict& verdict)
{
    if (verdict.isFatal)
        return "stops the lowering with an exception. " + verdict.reason;
    std::string cause = verdict.operatorName.starts_with("higher_order.")
                            ? "runs on the CPU with all that is in it, since the partitioner does not look inside."
                            : std::string(trimmed("runs on the CPU. " + verdict.reason));
    const auto counts = std::ranges::find(inspection.result.cpu, verdict.operatorName, &CpuOperator::name);
    if (counts == inspection.result.cpu.end() || counts->cost == 0)
        return cause;
    return fmt::format("{} {} {}.", cause,
                       counts->count == 1 ? "It costs" : fmt::format("Its {} calls cost", counts->count),
                       counted(counts->cost, "partition"));
}

} // namespace

std::vector<Finding> findFallbacks(const Inspection& inspection)
{
    std::vector<Finding> findings;
    std::set<std::pair<NodeId, std::string_view>> reported;
    for (const Verdict& verdict : inspection.verdicts()) {
        // What the backend takes is on the CPU only with its branch. Sizes and assertions are nobody's choice.
        const std::string& name = verdict.operatorName;
        if (inspection.hasPartitioner() && verdict.isKnown && !verdict.isAccepted
            && (kernelOf(name) != Kernel::BuiltIn || name.starts_with("higher_order."))
            && reported.emplace(verdict.node, name).second)
            findings.push_back(
                {.severity = verdict.isFatal ? Severity::Error : Severity::Warning,
                 .node = verdict.node,
                 .message = causeIn(inspection.program.node(verdict.node), name) + " " + causeOf(inspection, verdict),
                 .remedy = remedyOf(verdict)});
    }
    return findings;
}

} // namespace passlens
