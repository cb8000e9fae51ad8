#pragma once

#include "engine/graph/ids.h"
#include "engine/graph/value.h"
#include "engine/support/bytes.h"

#include <optional>

namespace passlens::pte {

/// An instruction that calls a kernel or a delegate.
struct Call {
    std::uint32_t instruction = 0;
    std::string name; ///< "aten::relu.out", or a delegate's backend
    NodeId node{};
    std::optional<std::size_t> delegate; ///< its place in Method::delegates
};

/// A tensor whose data is stored: for a kernel, or inside a delegate.
struct Weight {
    NodeId node{}; ///< its placeholder
    ValuePtr value = Value::none();
    Bytes bytes; ///< empty where it has a key
    std::string key; ///< of its named data, which is in the `.pte` or in a `.ptd`
    std::uint64_t size = 0;
    std::string name; ///< in the model, if the file tells
    std::int64_t slot = -1; ///< in its method's table of values
    bool isScales = false; ///< these are the quantization scales of the placeholder, and not its data
};

/// What an operator's name has in common in all dialects: "add" for "aten::add.out" and for "aten.add.Tensor".
std::string_view stemOf(std::string_view operatorName);

} // namespace passlens::pte
