#pragma once

#include "engine/graph/operators.h"
#include "engine/passes/builder/builder.h"

namespace passlens {

/// One tensor among a node's arguments.
struct Input {
    NodeId id{};
    std::string_view argument; ///< its name in the operator's schema
    int position = 0; ///< within that argument, if it is a list
    Shape shape; ///< with -1 for a size that is not fixed
    DType dtype = DType::Unknown;

    int rank() const { return static_cast<int>(shape.size()); }
};

/// A call of an operator, taken apart for the rules about padding.
struct Call {
    Call(const Rewriter& rewriter, NodeId nodeId);

    NodeId id;
    const Node& node;
    /// Without overload or the underscore of an in-place form: "scatter_add". Empty outside ATen.
    std::string_view family;
    std::vector<Input> inputs;
    Shape result; ///< of the first result, where there are several

    int rank() const { return static_cast<int>(result.size()); }
    OperatorTraits traits() const;
    /// Whether this input holds positions that the call looks up or writes to.
    bool isIndex(const Input& input) const;
    /// Whether the family is among `families`, which are separated by spaces.
    bool isOneOf(std::string_view families) const;
    std::optional<std::int64_t> integer(std::string_view argument) const;
    /// The argument `dim` or `dims` for a tensor of rank `inputRank`, counted from the front. Nothing stands for
    /// all dimensions.
    std::optional<std::vector<int>> dims(int inputRank) const;
    bool actsAlong(int axis, int inputRank) const;
};

} // namespace passlens
