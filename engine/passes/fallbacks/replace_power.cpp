#include "engine/passes/fallbacks/powers.h"
#include "engine/support/text.h"

#include <cmath>

namespace passlens {

bool isSimpleExponent(double exponent)
{
    constexpr double highest = 16;
    return exponent != 0 && std::abs(exponent) <= highest && std::floor(2 * exponent) == 2 * exponent;
}

Tensor raisedTo(const Tensor& x, double exponent)
{
    if (exponent == -0.5)
        return x.mapped("rsqrt.default");
    if (exponent < 0)
        return inverse(raisedTo(x, -exponent));
    if (exponent <= 1)
        return exponent == 1 ? x : x.sqrt();
    if (std::fmod(exponent, 2) == 0)
        return raisedTo(x, exponent / 2).mapped("pow.Tensor_Scalar", {{"exponent", 2}});
    const double rest = std::floor(exponent) == exponent ? 1 : 0.5;
    const Tensor most = raisedTo(x, exponent - rest);
    return most * raisedTo(x, rest);
}

namespace {

std::optional<Respelling> matchExponential(const CallSite& call)
{
    call.tensor("1exponent").requireFloat(false);
    const double base = call.number("0self", 0);
    if (!(base > 0 && base != 1 && std::isfinite(base)))
        throw Error("its base is {}, and the rewrite needs a positive number other than 1", base);
    return Respelling{
        fmt::format("{} raises {} to a tensor, which XNNPACK refuses. It takes the same as exp.", call.name(), base),
        [=](Builder& builder) {
            return (builder.operand(call.tensor("1exponent").id()) * std::log(base)).mapped("exp.default");
        }};
}

std::optional<Respelling> matchPower(const CallSite& call)
{
    if (call.is({"pow.Scalar"}) && !call.isInPlace())
        return matchExponential(call);
    if (!call.is({"pow.Tensor_Scalar", "pow.Scalar"}))
        return matchNorm(call);
    const double exponent = call.number("1exponent", 2);
    if (exponent == 2 && !(call.argument("1exponent") && call.argument("1exponent")->get<double>()))
        return std::nullopt;
    call.tensor().requireFloat(exponent > 0);
    if (!isSimpleExponent(exponent))
        throw Error("its exponent {} is not a multiple of 0.5 between -16 and 16, or is 0", exponent);
    if (exponent != 2)
        call.requireOwnInput();

    return Respelling{fmt::format("{} has the exponent {}, and XNNPACK takes only the integer 2.{}", call.name(),
                                  pythonFloat(exponent),
                                  exponent == 2 ? "" : " Squares, products and roots give the same."),
                      [=](Builder& builder) {
                          const Tensor x = builder.operand(call.tensor().id());
                          if (exponent == 2 && call.isInPlace())
                              return x.mapped("pow_.Scalar", {{"exponent", 2}});
                          return exponent == 1 ? x.mapped("clone.default") : raisedTo(x, exponent);
                      }};
}

} // namespace

Pass replacePowerPass()
{
    return respellingPass(
        "replace-power",
        "Turns x ** 2.0 into x ** 2, and other simple powers into products and roots. That includes the "
        "powers inside normalize and vector norms.",
        matchPower);
}

} // namespace passlens
