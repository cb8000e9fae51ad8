#pragma once

#include "engine/layout/folding.h"
#include "engine/layout/graphviz.h"
#include "engine/layout/scene.h"
#include "engine/support/progress.h"

#include <unordered_map>

namespace passlens {

/// Makes the scenes of one timeline. It remembers cards and Graphviz's answers, so after the first scene a step or
/// a fold costs little more than a walk over the nodes. For one thread at a time.
class Layouter {
public:
    explicit Layouter(OutlinePtr outline)
        : m_outline(std::move(outline))
    {
    }

    /// With `changesOnly`, the scene has just the nodes that some step edits, and their neighbours.
    /// The same arguments always give the same scene.
    ScenePtr scene(StepRange range, const Folding& folding, bool changesOnly = false, const Progress& progress = {});

    const Graphviz& graphviz() const { return m_graphviz; }

private:
    OutlinePtr m_outline;
    Graphviz m_graphviz;
    std::unordered_map<const Node*, CardPtr> m_cards;
};

} // namespace passlens
