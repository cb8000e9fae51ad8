#pragma once

#include "engine/diff/matching.h"
#include "engine/diff/union_order.h"
#include "engine/graph/stage.h"

namespace passlens {

/// Turns a sequence of graphs that someone else's passes made into a Timeline like those of our own passes:
/// the first stage is the initial program, and each later one a pass with a step for each rewrite.
class Chain {
public:
    void add(Stage stage);

    /// How the last stage that differed matched the timeline's nodes. It can pair nodes that the timeline shows as
    /// removed and added, which are those that changed places.
    const Matching& lastMatching() const { return m_matching; }

    /// Needs at least one stage.
    Timeline finish() &&;

private:
    void advance(const Program& program, PassRun& pass);
    /// `program` with the timeline's ids, and new ones for what `matching` leaves unmatched.
    Program withSharedIds(const Program& program, const Matching& matching);
    void attachFacts(Stage& stage, PassRun& pass);

    Timeline m_timeline;
    Program m_current;
    std::vector<NodeId> m_ids; ///< by the last stage's own ids
    UnionOrder m_order;
    Matching m_matching;

    bool m_hasOrder = false; ///< it is not needed until there is a second graph
};

} // namespace passlens
