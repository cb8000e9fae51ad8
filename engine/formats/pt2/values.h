#pragma once

#include "engine/formats/pt2/source.h"

namespace passlens::pt2 {

/// A field of a graph that maps the names of one kind of result to their descriptions.
struct ValueTable {
    std::string_view field;
    Value::Kind kind;
};

inline constexpr ValueTable valueTables[] = {
    {"tensor_values", Value::Kind::Tensor},     {"sym_int_values", Value::Kind::SymInt},
    {"sym_bool_values", Value::Kind::SymBool},  {"sym_float_values", Value::Kind::SymFloat},
    {"custom_obj_values", Value::Kind::Object},
};

/// Reads an entry of the table for `kind`.
ValuePtr readValue(json::Value record, Value::Kind kind);
/// The entry for a value: the original text where it was read from `source`.
json::Text writeValue(const ValuePtr& value, const Source& source);

} // namespace passlens::pt2
