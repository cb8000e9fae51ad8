#pragma once

#include "engine/passes/builder/builder.h"

namespace passlens {

/// What a replacement sees of the `passlens.*` node that it replaces: its arguments, by the names that they have
/// in the Python package. An argument that is missing or of the wrong kind throws Error.
class OpaqueCall {
public:
    OpaqueCall(Rewriter& rewriter, NodeId id);

    Builder& builder() { return m_builder; }

    /// Made contiguous if it is not, so that the replacement's result is, like that of the opaque node.
    Tensor tensor(std::string_view name);
    std::optional<Tensor> optionalTensor(std::string_view name);
    std::vector<Tensor> tensors(std::string_view name);
    /// A vector of integers, as int64.
    std::optional<Tensor> optionalIndex(std::string_view name);
    Tensor index(std::string_view name);

    std::int64_t integer(std::string_view name, std::int64_t min = 0, std::int64_t max = INT32_MAX) const;
    double number(std::string_view name) const;
    bool flag(std::string_view name) const;
    const std::string& text(std::string_view name) const;

    /// Queues a finding about the node. It is reported if the replacement succeeds.
    void note(std::string rule, Severity severity, std::string message);
    const std::vector<Finding>& findings() const { return m_findings; }

private:
    bool isGiven(std::string_view name) const;
    template <typename T>
    const T& get(std::string_view name, std::string_view kind) const;

    const Node& m_node;
    NodeId m_id;
    Builder m_builder;
    std::vector<Finding> m_findings;
};

} // namespace passlens
