#pragma once

#include "engine/formats/pte/wire.h"
#include "engine/graph/names.h"
#include "engine/graph/program.h"

#include <map>

namespace passlens::pte {

/// A method's table of values, which instructions read and write by position, turned into edges between nodes.
class Slots {
public:
    Slots(const wire::Method& method, Budget& budget);

    /// Gives the node a free name like its own, or like its target if it has none.
    NodeId add(Node node);
    /// What an instruction gets from a slot now. A weight or a view gets its node when it is first read.
    Argument read(std::int64_t position);
    void write(std::int64_t position, NodeId node);
    std::optional<NodeId> writer(std::int64_t position) const;

    /// What a node yields that writes the slot.
    ValuePtr valueOf(std::int64_t position);
    /// Null if the slot holds something else.
    const wire::Tensor* tensor(std::int64_t position) const { return slot(position).content_as_Tensor(); }
    /// The slots of a list's tensors. Nothing if the slot holds something else.
    std::optional<std::vector<std::int32_t>> listedTensors(std::int64_t position);
    /// The slot last written of those with a tensor's address, dtype and number of elements.
    std::optional<std::int64_t> sameMemory(std::int64_t position);

    struct Write {
        std::int64_t position = 0;
        NodeId node;
    };
    /// All so far, in order. A weight or a view counts as written when it is first read.
    const std::vector<Write>& writes() const { return m_writes; }
    std::size_t nodeCount() const { return m_program.nodes.size(); }

    bool hasDynamicShapes() const { return m_hasDynamicShapes; }
    Program finish() &&;

private:
    using Memory = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;

    const wire::Slot& slot(std::int64_t position) const { return *itemAt(m_method.values(), position, "value"); }
    NodeId addUnwritten(std::int64_t position, const wire::Tensor& stored);
    template <typename Position>
    Argument readList(const flatbuffers::Vector<Position>* positions, bool mayHaveGaps);

    const wire::Method& m_method;
    Budget& m_budget;
    Program m_program;
    std::vector<NodeId> m_placeholders;
    std::vector<NodeId> m_others;
    Names m_names;
    std::vector<std::optional<NodeId>> m_writers; ///< by position
    std::vector<ValuePtr> m_values; ///< by position, once they are needed
    std::vector<Write> m_writes;
    std::map<Memory, std::int64_t> m_occupants;
    bool m_hasDynamicShapes = false;
};

} // namespace passlens::pte
