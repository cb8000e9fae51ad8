#include "engine/graph/argument.h"

#include <bit>

namespace passlens {

bool Sequence::operator==(const Sequence& other) const = default;

void Argument::replaceNode(NodeId from, NodeId to)
{
    if (auto* node = std::get_if<NodeId>(&m_value); node && *node == from) {
        *node = to;
    } else if (auto* sequence = std::get_if<Sequence>(&m_value)) {
        for (Argument& item : sequence->items)
            item.replaceNode(from, to);
    }
}

bool Argument::operator==(const Argument& other) const
{
    if (get<double>() && other.get<double>())
        return std::bit_cast<std::uint64_t>(*get<double>()) == std::bit_cast<std::uint64_t>(*other.get<double>());
    return m_value == other.m_value;
}

} // namespace passlens
