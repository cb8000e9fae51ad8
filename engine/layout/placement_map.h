#pragma once

#include "engine/checks/check.h"
#include "engine/layout/outline.h"

namespace passlens {

/// A check's partitions, by the places at which an outline shows the nodes.
class PlacementMap {
public:
    PlacementMap() = default;
    PlacementMap(const Outline& outline, const CheckResult& result);

    /// Of all that lies between two places.
    Placement over(Place begin, Place end) const;

private:
    std::vector<Placement> m_placements; ///< by place
};

} // namespace passlens
