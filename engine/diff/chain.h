#pragma once

#include "engine/diff/matching.h"
#include "engine/graph/stage.h"

#include <unordered_map>

namespace passlens {

/// Turns a sequence of graphs that someone else's passes made into a Timeline like those of our own passes:
/// the first stage is the initial program, and each later one a pass with a step for each rewrite.
/// A stage takes time in proportion to its own size, however many came before it.
class Chain {
public:
    void add(Stage stage);

    /// How the last stage that differed matched the one before it, in their own ids. It can pair nodes that the
    /// timeline shows as removed and added, which are those that changed places.
    const Matching& lastMatching() const { return m_matching; }

    /// Needs at least one stage.
    Timeline finish() &&;

private:
    struct Pair;

    void start(Program program);
    void advance(Stage& stage, PassRun& pass);
    /// By the program's own ids, the node of the export that each says it comes from.
    std::vector<std::optional<NodeId>> statedRoots(const Program& program) const;
    void admitNewNodes(Pair& pair);
    void takeEdits(const Pair& pair, std::vector<Edit>& edits);
    void setRoot(NodeId node, NodeId root);
    void noteExport();
    void notePhase(const PassFacts& facts);
    void attachFacts(Stage& stage, PassRun& pass);
    void placeFindings(std::vector<Finding> findings, PassRun& pass);

    Timeline m_timeline;
    std::vector<NodePtr> m_versions; ///< by the timeline's ids, each node as it is now
    Program m_last; ///< the last stage, with its own ids
    std::vector<NodeId> m_ids; ///< by those, the timeline's
    std::vector<GraphId> m_graphIds; ///< likewise
    Matching m_matching;

    std::vector<NodeId> m_exportIds; ///< by the latest export's own ids
    std::unordered_map<std::string, NodeId> m_exportNames;
    std::optional<std::size_t> m_exportPass;
    bool m_isLowering = false;
};

} // namespace passlens
