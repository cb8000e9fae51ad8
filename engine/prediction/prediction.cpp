#include "engine/prediction/prediction.h"

#include "engine/graph/partitions.h"
#include "engine/prediction/lowering.h"
#include "engine/prediction/vendors.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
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

/// The first of the target's releases that are later than `release`, or the end.
auto releaseAfter(const Target& target, std::string_view release)
{
    return std::ranges::upper_bound(target.releases, versionOf(release), {}, versionOf);
}

std::string remedyFor(const Target& target, const Backend& backend, std::string_view operatorName)
{
    const auto* other = std::ranges::find(alternatives, operatorName, &Alternative::operatorName);
    std::string remedy(other != std::end(alternatives) && backend.accepts(other->needs) ? other->advice : "");
    for (auto release = releaseAfter(target, backend.version()); release != target.releases.end(); ++release) {
        if (Backend(target.name, *release).accepts(operatorName))
            return std::string(trimmed(fmt::format("{} Upgrade to ExecuTorch {}, which takes it.", remedy, *release)));
    }
    return remedy;
}

/// Numbers the partitions from 1 again, and counts them.
std::size_t closeGaps(std::vector<Verdict>& calls)
{
    std::map<std::uint32_t, std::uint32_t> numbers{{0, 0}};
    for (const Verdict& call : calls)
        numbers[call.partition];
    std::uint32_t next = 0;
    for (auto& each : numbers)
        each.second = next++;
    for (Verdict& call : calls)
        call.partition = numbers[call.partition];
    return numbers.size() - 1;
}

} // namespace

Delegation predictedDelegation(const Program& program, const Target& target, std::string_view release,
                               const Progress& progress)
{
    Delegation delegation{Delegation::Basis::Predicted, std::string(target.title), std::string(target.caveat)};
    if (target.releases.empty()) {
        delegation.verdicts = lowerToEdge(program, nullptr, progress);
        return delegation;
    }
    const Backend backend(target.name, target.releaseFor(release));
    delegation.subject += " in ExecuTorch " + backend.version();
    delegation.verdicts = lowerToEdge(program, &backend, progress);

    const VendorRules* rules = versionOf(backend.version()) < std::pair(1, 6) ? nullptr
                               : target.name == "enn"                         ? &samsungRules
                                                                              : &qualcommRules;
    if (rules)
        rules->judge(program, delegation.verdicts);

    std::vector<bool> isTaken;
    std::ranges::transform(delegation.verdicts, std::back_inserter(isTaken), &Verdict::isAccepted);
    const std::vector<std::uint32_t> numbers = partitionsOf(delegation.verdicts, isTaken);
    for (std::size_t index = 0; index < numbers.size(); ++index)
        delegation.verdicts[index].partition = numbers[index];
    if (rules)
        rules->prune(program, delegation.verdicts);
    delegation.partitions.resize(closeGaps(delegation.verdicts));

    std::map<std::string_view, std::string> remedies;
    for (Verdict& verdict : delegation.verdicts) {
        if (verdict.isAccepted || verdict.operatorName == "getitem")
            continue;
        if (verdict.reason.empty())
            verdict.reason = fmt::format("{} does not take it.", target.title);
        if (!remedies.contains(verdict.operatorName))
            remedies[verdict.operatorName] = remedyFor(target, backend, verdict.operatorName);
        if (verdict.remedy.empty())
            verdict.remedy = remedies[verdict.operatorName];
    }
    return delegation;
}

} // namespace passlens
