#include "engine/passes/fallbacks/product.h"

namespace passlens {
namespace {

std::optional<Respelling> matchMm(const CallSite& call)
{
    const std::optional<MatrixProduct> product = MatrixProduct::of(call);
    if (!product || call.is({"linear", "bmm", "addmm"}) || product->source.sizes().size() != 2)
        return std::nullopt;
    product->requireRewritable();
    if (product->source.isDequantize())
        throw Error("it is quantized, and the new calls would not be. Run this pass before quantizing");
    const std::string reason =
        fmt::format("{} decomposes into mm, which Samsung's ENN refuses. It takes the same as {}.", call.name(),
                    product->hasWeight() ? "linear" : "bmm");
    if (!product->hasWeight())
        return product->batched(reason);
    return product->respelled(reason, false,
                              [isStored = product->isTransposed](const Tensor& x, const Tensor& weight, const auto&) {
                                  return linear(x, isStored ? weight : weight.transpose(0, 1));
                              });
}

} // namespace

Pass replaceMmPass()
{
    return respellingPass("replace-mm", "Turns x @ matrix into linear or bmm, for a backend without mm.", matchMm);
}

} // namespace passlens
