#include "engine/prediction/prediction.h"

#include "engine/graph/partitions.h"
#include "engine/prediction/lowering.h"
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

    std::vector<bool> isTaken;
    std::ranges::transform(delegation.verdicts, std::back_inserter(isTaken), &Verdict::isAccepted);
    const std::vector<std::uint32_t> numbers = partitionsOf(delegation.verdicts, isTaken);
    std::map<std::string_view, std::string> remedies;
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        Verdict& verdict = delegation.verdicts[index];
        verdict.partition = numbers[index];
        delegation.partitions.resize(std::max<std::size_t>(delegation.partitions.size(), numbers[index]));
        if (verdict.isAccepted || verdict.operatorName == "getitem")
            continue;
        if (verdict.reason.empty())
            verdict.reason = fmt::format("{} does not take it.", target.title);
        if (!remedies.contains(verdict.operatorName))
            remedies[verdict.operatorName] = remedyFor(target, backend, verdict.operatorName);
        verdict.remedy = remedies[verdict.operatorName];
    }
    return delegation;
}

} // namespace passlens
