#include "engine/passes/fallbacks/product.h"

#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

/// Whether the call's matrices are those of its first argument, transposed or not. Nothing if they are others.
std::optional<bool> transposesMatrices(const CallSite& call)
{
    if (const std::optional<std::vector<int>> order = call.permutation(); order && order->size() >= 2) {
        std::vector<int> swapped = *order;
        std::swap(swapped.back(), swapped[swapped.size() - 2]);
        return std::ranges::is_sorted(*order) ? false : std::ranges::is_sorted(swapped) ? true : std::optional<bool>();
    }
    if (!call.is({"contiguous", "clone", "detach", "alias", "to", "type_as", "_to_copy", "expand", "unsqueeze"})
        || call.isInPlace() || !call.hasTensor("0self"))
        return std::nullopt;
    const Value& input = call.tensor().value();
    const bool isSame =
        input.shape == call.sizes()
        || (input.shape.size() >= 2 && input.shape.size() <= call.sizes().size()
            && productOf(withLast(input.shape, 2, {})) == Size{1} && input.shape.back() == call.sizes().back()
            && input.shape.end()[-2] == call.sizes().end()[-2]);
    return isSame && input.dtype == call.value().dtype && input.device == call.value().device ? std::optional(false)
                                                                                              : std::nullopt;
}

void findSource(MatrixProduct& product)
{
    constexpr std::size_t longestChain = 16;
    while (product.between.size() < longestChain) {
        const std::optional<bool> transposes = transposesMatrices(product.source);
        if (!transposes)
            break;
        product.between.push_back(product.source.id());
        product.isTransposed ^= *transposes;
        product.source = product.source.tensor();
    }
}

/// The keys of the two factors.
std::optional<std::pair<std::string_view, std::string_view>> factorKeys(const CallSite& call)
{
    if (call.is({"matmul", "linalg_matmul", "inner", "tensordot"}))
        return {{"0self", "1other"}};
    if (call.is({"mm.default", "bmm.default"}))
        return {{"0self", "1mat2"}};
    if (call.is({"mv"}))
        return {{"0self", "1vec"}};
    if (call.is({"linear"}))
        return {{"0input", "1weight"}};
    if (call.is({"addmm.default"}) && !call.isInPlace())
        return {{"1mat1", "2mat2"}};
    return std::nullopt;
}

} // namespace

std::optional<MatrixProduct> MatrixProduct::of(const CallSite& call)
{
    const auto keys = factorKeys(call);
    if (!keys)
        return std::nullopt;
    const CallSite left = call.tensor(keys->first);
    const CallSite right = call.tensor(keys->second);
    MatrixProduct product{call, left, right, call.is({"linear", "inner"})};
    if (call.is({"inner", "tensordot"}) && right.sizes().size() != 2)
        return std::nullopt;
    if (call.is({"tensordot"})) {
        if (call.integers("2dims_self").size() != 1
            || axisAmong(left.sizes(), call.integer("2dims_self", 0)) + 1 != std::ssize(left.sizes()))
            return std::nullopt;
        product.isTransposed = axisAmong(right.sizes(), call.integer("3dims_other", 0)) == 1;
    }
    if (const std::string_view key = call.is({"addmm"}) ? "0self" : "2bias";
        call.is({"addmm", "linear"}) && call.argument(key))
        product.bias = call.tensor(key);
    if (call.is({"addmm"})) {
        product.beta = call.number("3beta", 1);
        product.alpha = call.number("4alpha", 1);
    }

    MatrixProduct mirrored = product;
    findSource(product);
    if (!mirrored.isTransposed && !product.hasWeight() && left.sizes().size() >= 2 && !right.sizes().empty()) {
        std::swap(mirrored.input, mirrored.source);
        mirrored.isTransposed = mirrored.isMirrored = true;
        findSource(mirrored);
        if (mirrored.hasWeight() || (left.sizes().size() == 2 && right.sizes().size() > 2))
            product = mirrored;
    }
    const bool fits = product.source.sizes().size() >= 2 && !product.input.sizes().empty();
    return fits ? std::optional(product) : std::nullopt;
}

bool MatrixProduct::hasPlainBias() const
{
    return !bias
           || (alpha == 1 && beta == 1 && !isMirrored && !call.sizes().empty()
               && bias->sizes() == Sizes{call.sizes().back()} && call.surroundings().isFixedWeight(bias->id()));
}

void MatrixProduct::requireRewritable() const
{
    for (const CallSite& each : {call, input, source})
        each.requireFloat(false);
    if (bias)
        bias->requireFloat(false);
    if (alpha == 0)
        throw Error("its alpha is 0, so it hides a NaN in the product");
    if (source.isParametrization())
        throw Error("its weight is computed in each run. Store that before the export, with remove_parametrizations");
    const auto isWritten = [this](NodeId id) { return call.surroundings().isWritten(id); };
    const auto mayCopy = [this](NodeId id) {
        return !call.at(id).is({"expand", "unsqueeze"})
               && (!call.at(id).permutation() || call.at(id).operatorWord().ends_with("_copy"));
    };
    if (std::ranges::any_of(between, mayCopy) && (isWritten(source.id()) || std::ranges::any_of(between, isWritten)))
        throw Error("{} changes in place", source.name());
    if (productOf(withLast(input.sizes(), 2, {}))
        != productOf(withLast(call.sizes(), std::min<std::size_t>(input.sizes().size(), 2), {})))
        throw Error("its operands broadcast over the batch, so the expand is needed");
}

std::string MatrixProduct::growth() const
{
    const auto keepsWeight = [this](NodeId id) {
        return id != call.id() && std::ranges::count(between, id) == 0 && !call.at(id).isProduct()
               && !call.at(id).permutation();
    };
    if (!hasWeight() || std::ranges::none_of(call.surroundings().readers(source.id()), keepsWeight))
        return {};
    return fmt::format(
        " The file grows by {}, since the backend packs its own copy of a weight that other calls read too.",
        sizeText(sizeof(float) * productOf(source.sizes()).value));
}

Respelling MatrixProduct::respelled(std::string reason, bool takesBias, Multiply multiply) const
{
    const auto formula = [*this, isFused = takesBias && bias && beta != 0,
                          multiply = std::move(multiply)](Builder& builder) {
        const bool flips = isMirrored && input.sizes().size() > 1;
        const Tensor x = flips ? builder.operand(input.id()).transpose(-2, -1) : builder.operand(input.id());
        Tensor result = multiply(x, builder.operand(source.id()),
                                 isFused ? std::optional(builder.operand(bias->id())) : std::nullopt);
        result = (flips ? result.transpose(-2, -1).contiguous() : result).reshapeTo(call.sizes());
        if (alpha != 1)
            result = result * alpha;
        if (bias && beta != 0 && !isFused)
            result = result + (beta == 1 ? builder.operand(bias->id()) : builder.operand(bias->id()) * beta);
        return result.laidOutAs(call.value());
    };
    const bool keepsShape = withLast(input.sizes(), 1, {}) == withLast(call.sizes(), 1, {});
    return {.reason = std::move(reason) + growth(),
            .formula = formula,
            .absorbed = between,
            .fitsAnyShape = takesBias && keepsShape && !isMirrored};
}

Respelling MatrixProduct::batched(std::string reason) const
{
    const Size count = productOf(withLast(source.sizes(), 2, {}));
    if (count != Size{1} && withLast(source.sizes(), 2, {}) != withLast(input.sizes(), 2, {}))
        throw Error("its operands broadcast over the batch, so the expand is needed");
    for (const Size& size : count == Size{1} ? withLast(input.sizes(), 0, source.sizes()) : Sizes())
        call.requireElements(size);
    return respelled(std::move(reason), false,
                     [count, transposes = isTransposed](const Tensor& x, const Tensor& stored, const auto&) {
                         const Size rows = count == Size{1} ? productOf(withLast(x.sizes(), 1, {})) : x.sizeAt(-2);
                         const Tensor left = x.reshapeTo({count, rows, x.sizeAt(-1)});
                         const Tensor stack = stored.reshapeTo({count, stored.sizeAt(-2), stored.sizeAt(-1)});
                         const Tensor result = matrixProduct(left, transposes ? stack.transpose(1, 2) : stack);
                         return result.reshapeTo(withLast(x.sizes(), 1, {result.sizeAt(-1)}));
                     });
}

} // namespace passlens
