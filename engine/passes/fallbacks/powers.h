#pragma once

#include "engine/passes/fallbacks/respelling.h"

namespace passlens {

/// Whether raisedTo() can do without a general pow: a whole number up to 16, or such a number and a half.
bool isSimpleExponent(double exponent);
/// From squares, products, square roots and divisions.
Tensor raisedTo(const Tensor& x, double exponent);
/// For the operators whose decomposition holds a power: vector norms and what is built on them.
std::optional<Respelling> matchNorm(const CallSite& call);

} // namespace passlens
