#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace passlens {

struct SpecChoice {
    std::string name;
    std::int64_t number = 0;
    std::string description;
};

/// One option of a compile spec, as its schema describes it.
struct SpecField {
    std::string name;
    std::string description;
    std::vector<SpecChoice> choices; ///< of an enum or a bool; empty for a plain integer
    std::int64_t defaultValue = 0;
    std::int64_t min = 0;
    std::int64_t max = 0;
    std::size_t size = 0; ///< in bytes
    std::size_t slot = 0; ///< its place in the table's vtable

    const SpecChoice* choice(std::int64_t number) const;
    /// The choice of that name, in any case. Throws Error, listing the known names.
    const SpecChoice& choiceNamed(std::string_view wanted) const;
    /// The choice's name, or else the number.
    std::string text(std::int64_t number) const;
};

/// One vendor's compile spec: a FlatBuffer whose root table has integer, enum and bool fields.
struct SpecKind {
    std::string key; ///< under which ExecuTorch stores it
    std::string title;
    std::string chipsetField;
    std::string pythonModule; ///< with a function that makes the spec from a chipset's name
    std::string pythonFunction;
    std::string_view schema; ///< compiled by flatc; the rest is read from it

    std::string rootTable;
    std::string identifier;
    std::string extension;
    std::vector<SpecField> fields;

    /// Throws Error, listing the fields that there are.
    std::size_t fieldIndex(std::string_view name) const;
};

/// The kinds that passlens knows. They live as long as the program.
const std::vector<SpecKind>& specKinds();

} // namespace passlens
