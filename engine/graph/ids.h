#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace passlens {

/// Names a node across all graphs of a program and all steps of a timeline. An id is never reused.
enum class NodeId : std::uint32_t {};

enum class GraphId : std::uint32_t { Top = 0 };

/// Ids are dense, so they serve as positions in vectors.
template <typename Id>
    requires std::is_enum_v<Id>
constexpr std::size_t indexOf(Id id)
{
    return static_cast<std::size_t>(id);
}

} // namespace passlens
