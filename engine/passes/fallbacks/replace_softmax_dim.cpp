// ExecuTorch 1.6 gives wrong values for a delegated softmax of four dimensions that follows a convolution: it keeps the
// tensor channels last, and runs over the channels. A view brings the usual order back, so those calls go through one.
// That includes a softmax over the last dimension, which other cures may join to the convolution's partition.

#include "engine/passes/fallbacks/respelling.h"

namespace passlens {
namespace {

/// Whether XNNPACK may hold this tensor of four dimensions channels last, as it does from a convolution to the next
/// view.
bool mayBeChannelsLast(const CallSite& tensor)
{
    constexpr std::size_t mostVisited = 256;
    std::set<NodeId> seen;
    for (std::vector pending{tensor.id()}; !pending.empty() && seen.size() < mostVisited;) {
        const CallSite each = tensor.at(pending.back());
        pending.pop_back();
        const std::string_view word = each.operatorWord();
        if ((each.sizes().size() != 4 && !each.value().hasItems()) || !seen.insert(each.id()).second)
            continue;
        if (word.starts_with("conv") || word.starts_with("upsample") || word.find("pool") != std::string_view::npos
            || each.is({"prelu", "mean", "max"}) || (!each.permutation() && each.value().layout() == "channels last"))
            return true;
        const bool reshapes = each.is({"view", "reshape"}) && each.tensor().sizes() != each.sizes();
        if (!reshapes && !each.is({"linear", "matmul"}))
            each.node().forEachInput([&](NodeId input) { pending.push_back(input); });
    }
    return seen.size() == mostVisited;
}

std::optional<Respelling> matchSoftmaxDim(const CallSite& call)
{
    if (!call.is({"softmax.int", "_softmax", "special_softmax"}) || call.sizes().size() < 2)
        return std::nullopt;
    const int dim = axisAmong(call.sizes(), call.integer("1dim", -1));
    const bool isLast = dim + 1 == std::ssize(call.sizes());
    const CallSite input = call.tensor();
    const bool needsView = call.sizes().size() == 4 && (!isLast || mayBeChannelsLast(input));
    if (isLast && !needsView)
        return std::nullopt;
    call.requireFloat();
    return Respelling{
        isLast
            ? fmt::format("{} reads a tensor that XNNPACK may hold channels last, and XNNPACK would then use the wrong "
                          "dimension. A view with fewer dimensions prevents that.",
                          call.name())
            : fmt::format("{} runs over dimension {}, and XNNPACK takes softmax only over the last dimension. "
                          "That dimension now moves to the end and back.",
                          call.name(), dim),
        [=](Builder& builder) {
            const Tensor x = builder.operand(input.id()).to(call.value().dtype);
            if (!needsView)
                return x.transpose(dim, -1).softmax(-1).transpose(dim, -1).laidOutAs(call.value());
            const std::span<const Size> sizes = x.sizes();
            const Sizes rows{productOf(sizes.first(dim)), sizes[dim]};
            const Tensor result = isLast ? x.reshapeTo(rows).softmax(-1)
                                         : x.reshapeTo(withLast(rows, 0, {productOf(sizes.subspan(dim + 1))}))
                                               .transpose(1, 2)
                                               .softmax(-1)
                                               .transpose(1, 2);
            return result.contiguous().reshapeTo(x.sizes()).laidOutAs(call.value());
        }};
}

} // namespace

Pass replaceSoftmaxDimPass()
{
    return respellingPass("replace-softmax-dim", "Moves the dimension of a softmax to the end, and back afterwards.",
                          matchSoftmaxDim);
}

} // namespace passlens
