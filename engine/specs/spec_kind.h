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

/// One option of a compile spec, or a table or list of them, as its schema describes it.
struct SpecField {
    enum class Type { Integer, Real, Text, Table, List };

    std::string name; ///< empty for the root table and for the items of a list
    std::string path; ///< "soc_info.soc_model", without the positions in lists
    std::string description;
    Type type = Type::Table;
    bool isRemovable = false; ///< the vendor's reader does without it
    std::vector<SpecChoice> choices; ///< of an enum or a bool; empty for a plain integer
    std::int64_t defaultValue = 0; ///< of a Real, its bits
    std::int64_t min = 0;
    std::int64_t max = 0;
    std::size_t size = 4; ///< the bytes that it takes in its table or list
    /// Positions in SpecKind::fields: a table's fields by their slot, or the one that describes a list's items.
    std::vector<std::size_t> children;

    bool isNumber() const { return type == Type::Integer || type == Type::Real; }
    const SpecChoice* choice(std::int64_t number) const;
    /// The choice of that name, in any case. Throws Error, listing the known names.
    const SpecChoice& choiceNamed(std::string_view wanted) const;
    /// The choice's name, or else the number.
    std::string text(std::int64_t number) const;
    /// The reverse of text(). Throws Error for what the field cannot hold.
    std::int64_t parse(std::string_view text) const;
};

/// Python that calls the vendor's generator, with {} for the chipset's name.
struct SpecRecipe {
    std::string code;
    std::string setting; ///< "FIELD=VALUE", where the result differs by that from a new spec for the chipset
    std::vector<std::string> fields; ///< up to two whose choices it passes on, in a further {} each
};

/// One vendor's compile spec: a FlatBuffer of numbers, enums, strings, tables and lists.
struct SpecKind {
    std::string key; ///< under which ExecuTorch stores it
    std::string target; ///< "enn"
    std::string vendor; ///< "Samsung"
    std::string title;
    std::string chipsetField; ///< its path
    std::vector<SpecRecipe> recipes;
    /// A table from resources/tables. Each row is a setting and those that the vendor's generator makes with it.
    std::string_view consequences;
    std::vector<std::string> earlierRoots; ///< root tables in the schema for layouts that the vendor has given up
    std::string_view schema; ///< compiled by flatc; the rest is read from it

    std::string rootTable;
    std::string identifier; ///< empty if the format has none
    std::string extension;
    std::vector<SpecField> fields; ///< at every depth, each before its children
    SpecField root;
    std::vector<SpecKind> earlierLayouts;
    std::string writtenBy; ///< of an earlier layout: "ExecuTorch 0.7 and 1.0"

    /// The position of the field with that path. Throws Error, listing the fields that there are.
    std::size_t fieldIndex(std::string_view path) const;
    /// By name, without the choice that stands for no chipset.
    std::vector<SpecChoice> chipsets() const;
};

/// The kinds that passlens knows. They live as long as the program.
const std::vector<SpecKind>& specKinds();
/// The kind that has a chipset of this name, in any case. Throws Error, listing every vendor's chipsets.
const SpecKind& specKindFor(std::string_view chipset);

} // namespace passlens
