#include "engine/checks/rule.h"
#include "engine/graph/quantization.h"

#include <fmt/format.h>

namespace passlens {

std::vector<Finding> findUnknownOperator(const Inspection& inspection)
{
    std::vector<Finding> findings;
    const bool isPredicted = inspection.result.delegation.basis == Delegation::Basis::Predicted;
    for (const Verdict& call : inspection.verdicts()) {
        // Without a backend, one from outside ATen has its own rule.
        if (call.isKnown || inspection.evidence.hasRun || inspection.isGone(call.operatorName)
            || (inspection.hasPartitioner() ? call.isAccepted : !call.operatorName.starts_with("aten.")))
            continue;
        if (!isPredicted && conversionOf(call.operatorName) != Conversion::None) // its fallback or failure says more
            continue;
        Finding finding{
            .node = call.node,
            .message = fmt::format(
                "{} is unknown: passlens cannot tell whether it decomposes or has a kernel.{}", call.operatorName,
                inspection.hasPartitioner() && isPredicted ? " The partitions are counted as if it stayed on the CPU."
                                                           : ""),
            .remedy = call.operatorName.starts_with("aten.") && isPredicted
                          ? "Check the result of program.run_decompositions() instead."
                          : "If it is an operator of your own, link its kernel into the app."};
        suggestSubstitutions(inspection.program.node(call.node), finding);
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace passlens
