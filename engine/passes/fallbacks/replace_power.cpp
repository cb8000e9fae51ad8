#include "engine/passes/fallbacks/powers.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace passlens {

Tensor raisedTo(const Tensor& x, int exponent)
{
    if (exponent < 0)
        return quotient(1, raisedTo(x, -exponent));
    if (exponent == 1)
        return x;
    return exponent % 2 == 0 ? raisedTo(x, exponent / 2).mapped("pow.Tensor_Scalar", {{"exponent", 2}})
                             : raisedTo(x, exponent - 1) * x;
}

bool onlyScales(const CallSite& factor, const std::function<bool(const CallSite&)>& accepts, int depth)
{
    constexpr int longestChain = 4;
    return std::ranges::all_of(factor.surroundings().readers(factor.id()), [&](NodeId id) {
        const CallSite reader = factor.at(id);
        if (reader.is({"mul", "div", "true_divide"}) && reader.hasTensor("1other"))
            return accepts(reader);
        const bool passesOn = reader.is({"clamp", "clamp_min", "expand", "expand_as", "unsqueeze", "view", "reshape"})
                              || (reader.is({"add"}) && reader.number("1other"));
        return passesOn && depth < longestChain && onlyScales(reader, accepts, depth + 1);
    });
}

namespace {

/// A number that no element is below.
double lowerBound(const CallSite& x, int depth = 0)
{
    constexpr int deepest = 8;
    constexpr double unknown = -std::numeric_limits<double>::infinity();
    if (depth > deepest || x.surroundings().isWritten(x.id()))
        return unknown;
    const auto of = [&](std::string_view key) {
        return x.hasTensor(key) ? lowerBound(x.tensor(key), depth + 1) : x.number(key).value_or(unknown);
    };
    if (x.is({"square", "abs", "relu", "exp", "sigmoid", "var"})
        || (x.is({"pow.Tensor_Scalar"}) && std::fmod(x.number("1exponent").value_or(1), 2) == 0)
        || (x.is({"mul"}) && x.hasTensor("1other") && x.tensor().id() == x.tensor("1other").id()))
        return 0;
    if (x.is({"add"}) && !x.argument("2alpha"))
        return of("0self") + of("1other");
    if (x.is({"clamp", "clamp_min"}) && !x.argument("2max"))
        return of("1min");
    if (x.is({"sum", "mean"}))
        return of("0self") >= 0 ? 0 : unknown;
    return x.is({"unsqueeze", "view", "reshape", "expand"}) ? of("0self") : unknown;
}

/// XNNPACK's roots are estimates, its rsqrt(0) is NaN, and so is its sqrt(inf).
Respelling matchRoot(const CallSite& call, double exponent)
{
    const bool isPositive = lowerBound(call.tensor()) >= std::numeric_limits<float>::min();
    if (!isPositive || !onlyScales(call, [](const CallSite&) { return true; }))
        throw Error("XNNPACK's roots are inexact, and wrong at 0 or infinity. That is harmless only in a "
                    "normalization, such as x * (variance + eps) ** -0.5");
    return {.reason = fmt::format("{} is a root, which XNNPACK takes only as rsqrt. It is part of a normalization, and "
                                  "never the root of 0.",
                                  call.name()),
            .formula =
                [=](Builder& builder) {
                    const Tensor inverseRoot = builder.operand(call.tensor().id()).mapped("rsqrt.default");
                    return exponent < 0 ? inverseRoot : quotient(1, inverseRoot);
                },
            .fitsAnyShape = true,
            .roundsDifferently = true};
}

std::optional<Respelling> matchPower(const CallSite& call)
{
    if (call.is({"pow.Scalar"}) && !call.isInPlace())
        throw Error("exp would not give the exact powers of its base, such as 2 ** 15");
    if (!call.is({"pow.Tensor_Scalar", "pow.Scalar"}))
        return matchNorm(call);
    const double exponent = call.number("1exponent", 2);
    if (exponent == 1)
        return std::nullopt; // a no-op
    if (exponent == 2 && !(call.argument("1exponent") && call.argument("1exponent")->get<double>()))
        return std::nullopt;
    call.tensor().requireFloat(exponent == 2); // only a square is rounded once
    if (exponent != 2)
        call.requireOwnInput();
    if (std::abs(exponent) == 0.5)
        return matchRoot(call, exponent);
    constexpr double highest = 16;
    if (exponent == 0 || std::abs(exponent) > highest || std::floor(exponent) != exponent)
        throw Error("its exponent {} is 0, or not a whole number between -16 and 16", exponent);

    return Respelling{.reason = fmt::format("{} has the exponent {}, and XNNPACK takes only the integer 2.{}",
                                            call.name(), pythonFloat(exponent),
                                            exponent == 2 ? "" : " Squares and products give the same."),
                      .formula =
                          [=](Builder& builder) {
                              const Tensor x = builder.operand(call.tensor().id());
                              if (exponent == 2 && call.isInPlace())
                                  return x.mapped("pow_.Scalar", {{"exponent", 2}});
                              return raisedTo(x, static_cast<int>(exponent));
                          },
                      .isForPeople = call.hasTensor("0self") && !call.hasTensor("1exponent"),
                      .fitsAnyShape = true,
                      .roundsDifferently = exponent > 3 || exponent < -2}; // PyTorch multiplies the others out too
}

} // namespace

Pass replacePowerPass()
{
    return respellingPass("replace-power",
                          "Turns x ** 2.0 into x ** 2, other whole powers into products, and the powers inside a "
                          "normalization into squares and roots.",
                          matchPower);
}

} // namespace passlens
