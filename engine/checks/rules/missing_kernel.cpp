#include "engine/checks/rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace passlens {

std::vector<Finding> findMissingKernels(const Inspection& inspection)
{
    const bool isGraphNetwork = std::ranges::any_of(
        inspection.verdicts(), [](const Verdict& each) { return each.operatorName.starts_with("passlens."); });
    std::vector<Finding> findings;
    std::set<std::pair<NodeId, std::string_view>> reported;
    for (const Verdict& call : inspection.verdicts()) {
        const Kernel kernel =
            call.partition > 0 || !call.isKnown || call.isFatal ? Kernel::BuiltIn : kernelOf(call.operatorName);
        const bool needsLibrary = kernel == Kernel::Quantized && inspection.hasPartitioner();
        if ((kernel != Kernel::None && !needsLibrary) || !reported.emplace(call.node, call.operatorName).second)
            continue;
        const std::string cause = causeIn(inspection.program.node(call.node), call.operatorName);
        Finding finding{.node = call.node, .remedy = "Write it with other operators, or register a kernel for it."};
        if (needsLibrary) {
            finding.severity = Severity::Note;
            finding.message = cause + " runs on the CPU, and its kernel is not among the portable ones.";
            finding.remedy = "Link ExecuTorch's quantized kernels into the app.";
        } else if (inspection.hasPartitioner()) {
            finding.severity = Severity::Error;
            finding.message =
                cause
                + " runs on the CPU and has no portable kernel, so the program will not load without one of your own.";
        } else {
            finding.message = cause + " has no portable kernel, so the program loads only if a delegate takes it.";
        }
        if (isForTraining(inspection.program.node(call.node)))
            finding.remedy = "Call model.eval() before the export. Only training needs this operator.";
        if (call.operatorName == "aten.scatter_reduce.two" && !inspection.program.source->holdsInstructions) {
            // Padded edges have to be guarded while the scatter is still there.
            finding.remedyPass = isGraphNetwork ? "static-shapes" : "replace-scatter-reduce";
            finding.remedy = fmt::format("Run {}, which rewrites it.", finding.remedyPass);
        }
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace passlens
