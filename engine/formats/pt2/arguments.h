#pragma once

#include "engine/formats/pt2/source.h"

#include <functional>

namespace passlens::pt2 {

/// What reading an argument needs from the graph around it.
struct Scope {
    /// The node of that name, if it comes earlier.
    std::function<std::optional<NodeId>(const std::string& name)> find;
    /// Reads a nested graph, and returns the get_attr node that stands for it.
    std::function<NodeId(json::Value)> nest;
};

/// Reads the schema's `Argument` union.
Argument readArgument(json::Value record, const Scope& scope);

/// Writes the `Argument` union. Its arm follows from the content and, for a node, from what that node yields.
json::Text writeArgument(const Argument& argument, const Program& program, const Dialect& dialect);
/// Writes the `Argument` that names a result of that kind.
json::Text writeReference(std::string_view name, Value::Kind kind);

DType readDType(json::Value record);
std::string readDevice(json::Value record);
json::Text writeDevice(std::string_view device);

} // namespace passlens::pt2
