#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace passlens {

/// A size, a stride or a scalar: a plain number, or an expression over symbols.
struct Size {
    /// The number. For an expression, its value on the example inputs, or -1 where it has none.
    std::int64_t value = 0;
    /// As the file spells it, such as `Mul(Integer(4), Symbol('s0'))`. Empty for a plain number.
    std::string expression;

    bool isStatic() const { return expression.empty(); }
    /// For people: "8" or "4*s0".
    std::string text() const;
    /// The symbols that the expression names, in order of appearance, once each.
    std::vector<std::string> symbols() const;

    bool operator==(const Size&) const = default;
};

/// The bounds that the export put on a symbol, or on an expression of one. A missing bound is infinite.
struct SymbolRange {
    std::string symbol;
    std::optional<std::int64_t> min;
    std::optional<std::int64_t> max;

    /// "2 ≤ s0 ≤ 64"
    std::string text() const;
};

} // namespace passlens
