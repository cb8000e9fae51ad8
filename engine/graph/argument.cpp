#include "engine/graph/argument.h"

#include <bit>

namespace passlens {

bool Sequence::operator==(const Sequence& other) const = default;

bool Argument::operator==(const Argument& other) const
{
    if (get<double>() && other.get<double>())
        return std::bit_cast<std::uint64_t>(*get<double>()) == std::bit_cast<std::uint64_t>(*other.get<double>());
    return m_value == other.m_value;
}

} // namespace passlens
