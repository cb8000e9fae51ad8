// ExecuTorch 1.6 gives wrong values for a delegated softmax of four dimensions that follows a convolution: it keeps the
// tensor channels last, and runs over the channels. A view brings the usual order back, so those calls go through one.
// That includes a softmax over the last dimension, which other cures may join to the convolution's partition.

#include "engine/passes/fallbacks/respelling.h"
#include "engine/passes/fallbacks/traits.h"

namespace passlens {
namespace {

std::optional<Respelling> matchSoftmaxDim(const CallSite& call)
{
    if (!call.is({"softmax.int", "_softmax", "special_softmax"}) || call.sizes().size() < 2)
        return std::nullopt;
    const int dim = axisAmong(call.sizes(), call.integer("1dim", -1));
    const bool isLast = dim + 1 == std::ssize(call.sizes());
    const CallSite input = call.tensor();
    const bool needsView = call.sizes().size() == 4 && (!isLast || isExposedSoftmax(call));
    if (isLast && !needsView)
        return std::nullopt;
    call.requireFloat(isLast);
    if (!isLast)
        call.requireElements(call.sizes()[dim]);
    return Respelling{
        .reason =
            isLast ? fmt::format(
                         "{} reads a tensor that XNNPACK may hold channels last, and XNNPACK would then use the wrong "
                         "dimension. A view with fewer dimensions prevents that.",
                         call.name())
                   : fmt::format("{} runs over dimension {}, and XNNPACK takes softmax only over the last dimension. "
                                 "That dimension now moves to the end and back.",
                                 call.name(), dim),
        .formula =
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
            },
        .isForPeople = !needsView,
        .avoidsFault = isLast};
}

} // namespace

Pass replaceSoftmaxDimPass()
{
    return respellingPass("replace-softmax-dim", "Moves the dimension of a softmax to the end, and back afterwards.",
                          matchSoftmaxDim);
}

} // namespace passlens
