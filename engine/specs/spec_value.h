#pragma once

#include "engine/specs/spec_kind.h"
#include "engine/support/json_text.h"

namespace passlens {

/// What a spec holds for one SpecField.
struct SpecValue {
    bool isSet = false; ///< a number always is: left out of a file, it has its default
    std::int64_t number = 0; ///< of a Real, its bits
    std::string text;
    std::vector<SpecValue> items; ///< a table's fields by their slot, or a list's items

    bool operator==(const SpecValue&) const = default;
};

/// A value with its place in a spec. It is good until that spec changes.
struct SpecEntry {
    std::string path; ///< "op_package_options.op_package_infos.0.target"
    std::size_t depth = 0;
    std::size_t index = 0; ///< of `field` in SpecKind::fields
    const SpecField* field = nullptr;
    const SpecValue* value = nullptr;

    bool hasItems() const { return field->type == SpecField::Type::Table || field->type == SpecField::Type::List; }
    /// As Spec::set() takes it.
    std::string text() const;
};

/// Everything under a root table, each table or list before its items.
std::vector<SpecEntry> entriesOf(const SpecKind& kind, const SpecValue& root);
/// By the schema's field names, with choices by name, and without what is not set.
json::Text jsonOf(const SpecKind& kind, const SpecField& field, const SpecValue& value);
/// "a.b", or "b" at the root.
std::string childPath(std::string_view parent, std::string_view name);

} // namespace passlens
