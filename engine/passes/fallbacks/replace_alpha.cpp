#include "engine/passes/fallbacks/respelling.h"

namespace passlens {
namespace {

std::optional<Respelling> matchAlpha(const CallSite& call)
{
    if (!call.is({"add.Tensor", "add.Scalar", "sub.Tensor", "sub.Scalar", "subtract", "rsub"})
        || call.number("2alpha", 1) == 1)
        return std::nullopt;
    call.requireFloat();
    const double alpha = call.number("2alpha", 1);
    const bool isReversed = call.is({"rsub"}); // other - alpha * self
    const std::string_view scaledKey = isReversed ? "0self" : "1other";
    const std::optional<double> scalar = call.number(scaledKey);
    if (!scalar)
        call.tensor(scaledKey).requireFloat();
    if (!call.hasTensor("0self") || !call.argument("1other"))
        throw Error("its operands are not known");

    return Respelling{
        fmt::format("{} has alpha={}, and backends take only alpha=1. A multiplication now applies the factor.",
                    call.name(), alpha),
        [=](Builder& builder) {
            const Argument scaled =
                scalar ? Argument(*scalar * alpha) : (builder.operand(call.tensor(scaledKey).id()) * alpha).id();
            const Argument other = call.number("1other") ? Argument(*call.number("1other")) : *call.argument("1other");
            return builder.compute(
                fmt::format("{}{}.Tensor", call.is({"add"}) ? "add" : "sub", call.isInPlace() ? "_" : ""),
                {{"self", isReversed ? other : *call.argument("0self")}, {"other", scaled}}, call.value().dtype,
                call.sizes());
        }};
}

} // namespace

Pass replaceAlphaPass()
{
    return respellingPass("replace-alpha", "Turns add(a, b, alpha=3) into a + b * 3.0, and sub likewise.", matchAlpha);
}

} // namespace passlens
