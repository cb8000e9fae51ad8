#include "engine/checks/rule.h"

#include <fmt/core.h>

namespace passlens {
namespace {

std::vector<Finding> findDoubles(const Inspection& inspection)
{
    std::vector<Finding> findings;
    for (const Outbreak& outbreak :
         outbreaks(inspection, [](const Value& tensor) { return tensor.dtype == DType::Float64; })) {
        findings.push_back(
            {.severity = Severity::Error,
             .node = outbreak.node,
             .message = fmt::format("It is float64, which QNN does not have.{}", outbreak.spread()),
             .remedy = inspection.program.node(outbreak.node).isCall()
                           ? "Ask for torch.float32 here."
                           : "Convert it with .float() before the export. A NumPy array is float64 by default."});
    }
    return findings;
}

} // namespace

Rule float64Rule()
{
    return {"float64", {"qnn"}, findDoubles};
}

} // namespace passlens
