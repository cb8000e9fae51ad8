#include "engine/layout/placement_map.h"

namespace passlens {

PlacementMap::PlacementMap(const Outline& outline, const CheckResult& result)
    : m_placements(result.placements.empty() ? 0 : outline.order.size())
{
    for (std::size_t id = 0; id < result.placements.size(); ++id) {
        if (const Place place = outline.entries[id].place; place != nowhere)
            m_placements[place].add(result.placements[id]);
    }
}

Placement PlacementMap::over(Place begin, Place end) const
{
    Placement all;
    for (Place place = begin; place < end && place < m_placements.size(); ++place)
        all.add(m_placements[place]);
    return all;
}

} // namespace passlens
