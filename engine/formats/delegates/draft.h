#pragma once

#include "engine/formats/delegates/inside.h"
#include "engine/formats/pte/wire.h"
#include "engine/graph/names.h"

namespace passlens::delegates {

/// A delegate's bytes.
struct Code {
    Bytes graph; ///< the FlatBuffer
    Bytes data; ///< the weights after it
    std::string buffer; ///< `graph`, read

    /// Throws Error unless the FlatBuffer verifies and its identifier starts so.
    template <typename Root>
    const Root& verified(std::string_view identifier) const
    {
        const bool isKnown = buffer.size() >= 8 && std::string_view(buffer).substr(4).starts_with(identifier);
        const Root* root = isKnown ? pte::verifiedRoot<Root>(buffer) : nullptr;
        if (!root)
            throw Error("its FlatBuffer {}", isKnown ? "does not verify" : "has an unknown identifier");
        return *root;
    }
};

/// Collects a delegate's nodes, which refer to tensors by number. Whatever it keeps is paid for from the budget.
class Draft {
public:
    using Result = std::pair<std::int64_t, ValuePtr>;

    explicit Draft(pte::Budget& budget)
        : budget(budget)
    {
    }

    /// The node that yields the tensor now.
    std::optional<NodeId> find(std::int64_t tensor) const;
    NodeId addInput(std::int64_t tensor, ValuePtr value);
    NodeId addWeight(std::int64_t tensor, pte::Weight weight);
    void addScales(NodeId weight, pte::Weight scales);
    /// An operator of the backend that needs no node, such as one that yields a constant.
    void noteOperator(std::string name) { m_inside.operators.push_back(std::move(name)); }
    /// `node.target` is the backend's name for the operator, and gets `prefix` and a dot before it.
    void addCall(std::string_view prefix, Node node, const std::vector<Result>& results);
    void addOutput(std::vector<Argument> results);

    /// The fields of a union's table, by the names in our schema. None for a member that the schema lacks.
    std::vector<NamedArgument> fieldsOf(const void* table, int member, const flatbuffers::TypeTable& members);

    Inside finish() &&;

    pte::Budget& budget;

private:
    NodeId add(Node node);

    Inside m_inside;
    std::vector<NodeId> m_others; ///< those that are no placeholders
    Names m_names;
    std::unordered_map<std::int64_t, NodeId> m_writers;
};

// One for each backend. They throw Error.
void readXnnpack(const Code& code, Draft& draft);
void readVulkan(const Code& code, Draft& draft);
void readTosa(const Code& code, Draft& draft);

} // namespace passlens::delegates
