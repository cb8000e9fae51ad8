#pragma once

#include "engine/graph/timeline.h"

#include <array>

namespace passlens {

enum class Side { Before, After };
enum class Mark { None, Added, Removed, Changed };

/// Two positions of a timeline.
struct StepRange {
    std::size_t from = 0;
    std::size_t to = 0;

    bool operator==(const StepRange&) const = default;
};

/// A program at two positions of its timeline, and what happened to each node between them. Never changes.
class Comparison {
public:
    Comparison(TimelinePtr timeline, StepRange range);

    const Timeline& timeline() const { return *m_timeline; }
    StepRange range() const { return m_range; }
    const Program& program(Side side) const { return m_programs[indexOf(side)]; }
    /// The node as it is afterwards, or else as it was before, or else as it is whenever it exists.
    const Node& latest(NodeId id) const;

    /// False where the steps in the range only tell something, such as a partitioner's verdicts.
    bool hasEdits() const;
    Mark mark(NodeId id) const;
    /// The last step in the range that edited the node.
    const Step* cause(NodeId id) const;

private:
    TimelinePtr m_timeline;
    StepRange m_range;
    std::array<Program, 2> m_programs;
    std::vector<const Step*> m_causes; ///< by node
};

} // namespace passlens
