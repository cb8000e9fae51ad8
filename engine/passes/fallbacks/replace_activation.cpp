// XNNPACK's exp turns NaN into 0, so each formula also reads x through a call that keeps NaN.

#include "engine/passes/fallbacks/respelling.h"

#include <cmath>

namespace passlens {
namespace {

using Curve = std::function<Tensor(const Tensor&)>;

/// From here on, softplus(x) and x are the same float.
constexpr double softplusEnd = 17;

Tensor scaledBy(const Tensor& x, double factor)
{
    return factor == 1 ? x : x * factor;
}

/// log(1 + exp(-steepness * |x|)). XNNPACK's log has no correct digit near 1, so this is Gauss's continued fraction for
/// 2 atanh(1 / 2s), with s = exp(steepness * |x|) + 1/2. Five terms give the precision of float32.
Tensor softplusTail(const Tensor& x, double steepness)
{
    const Tensor s = scaledBy(x.mapped("abs.default"), steepness).mapped("exp.default") + 0.5;
    Tensor denominator = s;
    for (int k = 4; k > 0; --k)
        denominator = s - quotient(k * k / (16.0 * k * k - 4), denominator);
    return quotient(1 / steepness, denominator);
}

/// tanh(softplus(x)) is n / (n + 2), with n = exp(x) * (exp(x) + 2).
Tensor mish(const Tensor& x)
{
    const Tensor e = x.clamp({}, softplusEnd).mapped("exp.default");
    const Tensor n = e * (e + 2.0);
    return x * (n / (n + 2.0));
}

/// `slope * x` above 0, and `depth * (exp(rate * x) - 1)` below. XNNPACK takes elu only with a slope and a rate of 1.
Curve exponentialUnit(double slope, double depth, double rate)
{
    return [=](const Tensor& x) {
        if (rate == 1)
            return scaledBy(x.mapped("elu.default", {{"alpha", depth / slope}}), slope);
        const Tensor below = (x.clamp({}, 0.0) * rate).mapped("elu.default", {{"alpha", depth}});
        return scaledBy(x.mapped("relu.default"), slope) + below;
    };
}

double positiveArgument(const CallSite& call, std::string_view key, double otherwise)
{
    constexpr double largest = 1e6;
    const double number = call.number(key, otherwise);
    if (std::isnan(number) || number < 1 / largest || number > largest)
        throw Error("its {} is {}, and the rewrite needs a positive number of ordinary size", key.substr(1), number);
    return number;
}

/// Nothing for another call.
Curve curveOf(const CallSite& call)
{
    if (call.is({"mish"}))
        return mish;
    if (call.is({"hardsigmoid"}))
        return [](const Tensor& x) { return (x + 3.0).clamp(0.0, 6.0) / 6.0; };
    if (call.is({"log_sigmoid"}))
        return [](const Tensor& x) { return x.clamp({}, 0.0) - softplusTail(x, 1); };
    if (call.is({"softplus"})) {
        if (call.number("2threshold", 20) < softplusEnd)
            throw Error("it jumps at its threshold, and XNNPACK has no comparison");
        return [beta = positiveArgument(call, "1beta", 1)](const Tensor& x) {
            const Tensor tail = softplusTail(x, beta);
            return x.mapped("relu.default") + tail;
        };
    }
    if (call.is({"softshrink"}))
        return [width = positiveArgument(call, "1lambd", 0.5)](const Tensor& x) { return x - x.clamp(-width, width); };
    if (call.is({"selu"})) {
        constexpr double scale = 1.0507009873554805;
        constexpr double alpha = 1.6732632423543772;
        return exponentialUnit(scale, scale * alpha, 1);
    }
    if (call.is({"celu"})) {
        const double alpha = positiveArgument(call, "1alpha", 1);
        return exponentialUnit(1, alpha, 1 / alpha);
    }
    if (call.is({"elu"}) && (call.number("2scale", 1) != 1 || call.number("3input_scale", 1) != 1)) {
        const double scale = positiveArgument(call, "2scale", 1);
        return exponentialUnit(scale, scale * positiveArgument(call, "1alpha", 1),
                               positiveArgument(call, "3input_scale", 1));
    }
    return {};
}

std::optional<Respelling> matchActivation(const CallSite& call)
{
    const Curve curve = curveOf(call);
    if (!curve)
        return std::nullopt;
    call.requireFloat(false);
    call.requireOwnInput();
    return Respelling{.reason =
                          fmt::format("{} calls {}, which stays on the CPU in whole or in part. It is now written "
                                      "with operators that XNNPACK takes.",
                                      call.name(), call.operatorWord()),
                      .formula = [=](Builder& builder) { return curve(builder.operand(call.tensor().id())); },
                      .isForPeople = true,
                      .fitsAnyShape = true,
                      .roundsDifferently = !call.is({"hardsigmoid", "softshrink"})};
}

} // namespace

Pass replaceActivationPass()
{
    return respellingPass("replace-activation",
                          "Writes mish, softplus, logsigmoid, hardsigmoid, selu, celu and softshrink with operators "
                          "that XNNPACK takes.",
                          matchActivation);
}

} // namespace passlens
