#include "engine/checks/rule.h"

#include <fmt/core.h>

namespace passlens {
namespace {

std::vector<Finding> findUnknownOperators(const Inspection& inspection)
{
    std::vector<Finding> findings;
    for (const EdgeGraph::Call& call : inspection.edge.calls) {
        const EdgeGraph::Operator& callee = inspection.edge.operatorOf(call);
        // Without a backend, one from outside ATen has its own rule.
        if (callee.isKnown
            || (inspection.backend ? inspection.backend->accepts(callee.name) : !callee.name.starts_with("aten.")))
            continue;
        Finding finding{
            .node = call.origin,
            .message = fmt::format(
                "{} is unknown: passlens cannot tell whether it decomposes or has a kernel.{}", callee.name,
                inspection.backend && !inspection.isBuilt ? " The partitions are counted as if it stayed on the CPU."
                                                          : ""),
            .remedy = callee.name.starts_with("aten.") && !inspection.isBuilt
                          ? "Check the result of program.run_decompositions() instead."
                          : "Make sure that the app registers a kernel for it, or write it with ATen operators."};
        suggestSubstitutions(inspection.program.node(call.origin), finding);
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace

Rule unknownOperatorRule()
{
    return {"unknown-operator", {}, findUnknownOperators};
}

} // namespace passlens
