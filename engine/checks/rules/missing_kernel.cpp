#include "engine/checks/rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace passlens {
namespace {

std::vector<Finding> findMissingKernels(const Inspection& inspection)
{
    const bool isGraphNetwork = std::ranges::any_of(
        inspection.edge.operators, [](const EdgeGraph::Operator& each) { return each.name.starts_with("passlens."); });
    std::vector<Finding> findings;
    std::set<std::pair<NodeId, EdgeGraph::Index>> reported;
    for (const EdgeGraph::Call& call : inspection.edge.calls) {
        const EdgeGraph::Operator& callee = inspection.edge.operatorOf(call);
        const bool isDelegated =
            inspection.backend && !inspection.isBuilt && !call.isNested && inspection.backend->accepts(callee.name);
        const Kernel kernel = isDelegated || !callee.isKnown ? Kernel::BuiltIn : kernelOf(callee.name);
        const bool needsLibrary = kernel == Kernel::Quantized && inspection.backend;
        if ((kernel != Kernel::None && !needsLibrary) || !reported.emplace(call.origin, call.kind).second)
            continue;
        const std::string cause = causeIn(inspection.program.node(call.origin), callee.name);
        Finding finding{.node = call.origin, .remedy = "Write it with other operators, or register a kernel for it."};
        if (needsLibrary) {
            finding.severity = Severity::Note;
            finding.message = cause + " runs on the CPU, and its kernel is not among the portable ones.";
            finding.remedy = "Link ExecuTorch's quantized kernels into the app.";
        } else if (inspection.backend) {
            finding.severity = Severity::Error;
            finding.message =
                cause
                + " runs on the CPU and has no portable kernel, so the program will not load without one of your own.";
        } else {
            finding.message = cause + " has no portable kernel, so the program loads only if a delegate takes it.";
        }
        if (callee.name == "aten.scatter_reduce.two" && !inspection.isBuilt) {
            // Padded edges have to be guarded while the scatter is still there.
            finding.remedyPass = isGraphNetwork ? "static-shapes" : "replace-scatter-reduce";
            finding.remedy = fmt::format("Run {}, which rewrites it.", finding.remedyPass);
        }
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace

Rule missingKernelRule()
{
    return {"missing-kernel", {}, findMissingKernels};
}

} // namespace passlens
