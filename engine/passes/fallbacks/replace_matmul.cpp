#include "engine/passes/fallbacks/product.h"

namespace passlens {
namespace {

/// XNNPACK takes mm and addmm with a weight, but only if they read the weight directly. It ignores alpha and beta.
std::optional<Respelling> matchIndirectWeight(const MatrixProduct& product)
{
    const bool isFolded = product.input.sizes().size() == 2 || product.input.value().layout().empty();
    if (product.isTransposed || (product.between.empty() && product.hasPlainBias() && isFolded))
        return std::nullopt;
    product.requireRewritable();
    const bool isScaled = product.alpha != 1 || product.beta != 1;
    return product.respelled(
        fmt::format(
            fmt::runtime(
                isScaled ? "{} has an alpha or a beta, which XNNPACK would ignore. They are now applied after mm."
                         : "{} multiplies by a weight, which XNNPACK takes only as mm on the weight as it is stored."),
            product.call.name()),
        false, [](const Tensor& x, const Tensor& weight, const auto&) {
            const Tensor rows = x.reshapeTo({productOf(withLast(x.sizes(), 1, {})), x.sizeAt(-1)});
            return matrixProduct(rows, weight).reshapeTo(withLast(x.sizes(), 1, {weight.sizeAt(1)}));
        });
}

std::optional<Respelling> matchMatmul(const CallSite& call)
{
    const std::optional<MatrixProduct> product = MatrixProduct::of(call);
    if (!product || call.is({"bmm"}))
        return std::nullopt;
    if (product->hasWeight())
        return matchIndirectWeight(*product);
    if (call.is({"linear"}) && product->source.isDequantize() && product->between.empty())
        return std::nullopt;
    product->requireRewritable();
    return product->batched(
        product->source.sizes().size() == 2
            ? fmt::format(
                  "{} multiplies by {}, which is not a stored weight. XNNPACK takes such a product only as bmm.",
                  call.name(), product->source.name())
            : fmt::format("{} decomposes into bmm and two expand calls that change nothing. It now calls bmm directly.",
                          call.name()));
}

} // namespace

Pass replaceMatmulPass()
{
    return respellingPass(
        "replace-matmul",
        "Turns a product of two computed tensors into bmm, without the expand calls that matmul adds.", matchMatmul);
}

} // namespace passlens
