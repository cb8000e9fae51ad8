#include "engine/passes/fallbacks/respelling.h"

namespace passlens {
namespace {

std::optional<Respelling> matchSoftmaxDim(const CallSite& call)
{
    if (!call.is({"softmax.int", "_softmax", "special_softmax"}) || call.sizes().size() < 2)
        return std::nullopt;
    const int dim = axisAmong(call.sizes(), call.integer("1dim", -1));
    if (dim + 1 == std::ssize(call.sizes()))
        return std::nullopt;
    call.requireFloat();
    const NodeId input = call.tensor().id();
    return Respelling{fmt::format("{} runs over dimension {}, and XNNPACK takes softmax only over the last dimension. "
                                  "The two dimensions now change places before and after it.",
                                  call.name(), dim),
                      [=](Builder& builder) {
                          const Tensor x = builder.operand(input).to(call.value().dtype);
                          return x.transpose(dim, -1).softmax(-1).transpose(dim, -1).laidOutAs(call.value());
                      }};
}

} // namespace

Pass replaceSoftmaxDimPass()
{
    return respellingPass("replace-softmax-dim", "Moves the dimension of a softmax to the end, and back afterwards.",
                          matchSoftmaxDim);
}

} // namespace passlens
