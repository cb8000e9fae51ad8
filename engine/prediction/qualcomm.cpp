// What Qualcomm's partitioner refuses before it asks the closed SDK.

#include "engine/prediction/vendors.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace passlens {
namespace {

/// Why no call that reads or yields this value is taken. Empty if there is no such reason.
std::string problemWith(const Value& value)
{
    constexpr DType known[] = {DType::Unknown, DType::Bool,  DType::Float16, DType::Float32,
                               DType::Float64, DType::Int8,  DType::Int16,   DType::Int32,
                               DType::Int64,   DType::UInt8, DType::UInt16,  DType::UInt32};
    if (std::ranges::count(known, value.dtype) == 0)
        return fmt::format("QNN has no {}.", dtypeName(value.dtype));
    const auto dependsOnData = [](const Size& size) {
        return !size.isStatic() && std::ranges::any_of(size.symbols(), [](const std::string& symbol) {
            return symbol.starts_with('u');
        });
    };
    if (std::ranges::any_of(value.shape, dependsOnData))
        return "QNN takes no tensor whose shape depends on the data.";
    for (const ValuePtr& item : value.items) {
        if (std::string problem = problemWith(*item); !problem.empty())
            return problem;
    }
    return {};
}

void judgeForQualcomm(const Program& program, std::vector<Verdict>& calls)
{
    for (Verdict& call : calls) {
        const Node& node = program.node(call.node);
        std::string problem = problemWith(*node.value);
        node.forEachInput(
            [&](NodeId input) { problem = problem.empty() ? problemWith(*program.node(input).value) : problem; });
        // A tensor between quantize nodes reaches QNN as integers.
        if (!problem.empty() && !node.operatorName().starts_with("quantized_decomposed.")) {
            call.isApproximate |= call.operatorName != node.operatorName();
            refuse(call, std::move(problem));
        }
    }
}

/// The NPU takes no partition that reads only weights.
void pruneForQualcomm(const Program&, std::vector<Verdict>& calls)
{
    std::set<std::uint32_t> fed{0};
    for (const Verdict& call : calls) {
        if (call.readsInput || std::ranges::any_of(call.inputs, [&](std::uint32_t input) {
                return calls[input].partition != call.partition;
            }))
            fed.insert(call.partition);
    }
    for (Verdict& call : calls) {
        if (!fed.contains(call.partition))
            refuse(call, "Its partition would read nothing but weights.");
    }
}

} // namespace

const VendorRules qualcommRules{judgeForQualcomm, pruneForQualcomm};

} // namespace passlens
