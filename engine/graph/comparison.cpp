#include "engine/graph/comparison.h"

#include <algorithm>

namespace passlens {

Comparison::Comparison(TimelinePtr timeline, StepRange range)
    : m_timeline(std::move(timeline))
    , m_range(range)
    , m_programs{m_timeline->at(range.from), m_timeline->at(range.to)}
    , m_causes(m_timeline->everything.nodes.size())
{
    for (const Step& step : std::span(m_timeline->steps).subspan(range.from, range.to - range.from)) {
        for (const Edit& edit : step.edits)
            m_causes[indexOf(edit.id)] = &step;
    }
}

const Node& Comparison::latest(NodeId id) const
{
    for (const Side side : {Side::After, Side::Before}) {
        if (const Node* node = program(side).find(id))
            return *node;
    }
    return m_timeline->everything.node(id);
}

bool Comparison::hasEdits() const
{
    return std::ranges::any_of(std::span(m_timeline->steps).subspan(m_range.from, m_range.to - m_range.from),
                               [](const Step& step) { return !step.edits.empty(); });
}

Mark Comparison::mark(NodeId id) const
{
    const Node* before = program(Side::Before).find(id);
    const Node* after = program(Side::After).find(id);
    if (before == after || !cause(id)) // a node may be renamed without any step
        return Mark::None;
    return !before ? Mark::Added : !after ? Mark::Removed : Mark::Changed;
}

const Step* Comparison::cause(NodeId id) const
{
    return m_causes[indexOf(id)];
}

} // namespace passlens
