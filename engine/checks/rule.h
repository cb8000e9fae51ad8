#pragma once

#include "engine/checks/check.h"
#include "engine/graph/operators.h"

#include <functional>

namespace passlens {

/// What a rule looks at.
struct Inspection {
    const Program& program;
    const CheckOptions& options;
    const std::vector<NodeId>& order; ///< of all graphs
    const CheckResult& result; ///< with its verdicts and CPU operators

    bool hasPartitioner() const { return result.delegation.hasPartitioner; }
    const std::vector<Verdict>& verdicts() const { return result.delegation.verdicts; }
};

struct Rule {
    std::string_view name;

    std::vector<std::string_view> targets; ///< none for all
    /// In any order, and without the rule's name.
    std::vector<Finding> (*run)(const Inspection&);

    bool appliesTo(const Target* target) const;
};

const std::vector<Rule>& allRules();

/// Whether `test` holds for the tensor that a value is, or for one among its items.
bool anyTensor(const Value& value, const std::function<bool(const Value&)>& test);

struct Onset {
    NodeId node;
    std::size_t affected = 0; ///< how many later nodes have the fault from it

    /// A sentence on those, to append to a message. Empty if there are none.
    std::string spread() const;
};
/// The nodes that yield such a tensor and are given none. A nested graph's inputs have it from outside.
std::vector<Onset> onsets(const Inspection& inspection, const std::function<bool(const Value&)>& isFaulty);

/// "sigmoid" for the node's own operator, and "silu decomposes into sigmoid, which" for one inside it.
std::string causeIn(const Node& node, std::string_view operatorName);

/// Whether only a model in training mode has such a call.
bool isForTraining(const Node& node);

/// Fills in the remedy for a node that stands in a graph network: our substitutions, or the pass that finishes them.
/// False for any other node.
bool suggestSubstitutions(const Node& node, Finding& finding);

} // namespace passlens
