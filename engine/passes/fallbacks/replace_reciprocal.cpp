#include "engine/passes/fallbacks/respelling.h"

namespace passlens {
namespace {

std::optional<Respelling> matchReciprocal(const CallSite& call)
{
    if (!call.is({"reciprocal"}))
        return std::nullopt;
    call.tensor().requireFloat(false);
    call.requireOwnInput();
    return Respelling{.reason = fmt::format(
                          "{} calls reciprocal, which backends refuse. They take the same as a division.", call.name()),
                      .formula = [=](Builder& builder) { return quotient(1, builder.operand(call.tensor().id())); },
                      .isForPeople = true,
                      .fitsAnyShape = true};
}

} // namespace

Pass replaceReciprocalPass()
{
    return respellingPass("replace-reciprocal",
                          "Turns reciprocal, which is also what 1 / x exports as, into a division.", matchReciprocal);
}

} // namespace passlens
