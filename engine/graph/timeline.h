#pragma once

#include "engine/graph/metric.h"
#include "engine/graph/program.h"

namespace passlens {

/// One node before and after a step. `before` is null if the step added it, and `after` if the step erased it.
struct Edit {
    NodeId id;
    NodePtr before;
    NodePtr after;
};

/// One rewrite.
struct Step {
    std::size_t pass = 0; ///< its place in Timeline::passes
    NodeId subject{}; ///< the node that the rewrite is about
    std::string reason;
    std::vector<Edit> edits; ///< at most one for each node
    std::vector<Replacement> replacements;
    std::string title; ///< a few words on what kind of rewrite it is, where its subject's name says too little
    std::string code; ///< the same rewrite as a line of PyTorch, for someone who would rather change the model
};

/// A node that a pass looked at and left alone.
struct Declined {
    NodeId node;
    std::string reason;
};

/// What a recording knows of a pass besides its graph.
struct PassFacts {
    std::string source; ///< "file.py:12"
    std::optional<double> seconds;
    std::optional<double> error; ///< the outputs' largest difference from those of the first stage
    bool exceedsTolerance = false; ///< this pass changed the outputs by more than that
    std::string note;
    std::vector<Verdict> verdicts; ///< a partitioner's
};

/// One run of a pass. It leads from position `begin` to position `end`, which are equal if it changed nothing.
struct PassRun {
    std::string name;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::vector<Declined> declined;
    PassFacts facts;
    /// For someone else's pass: the nodes that differ only in name or metadata, which take effect with its first
    /// step and are not marked, and the graphs in the order in which it left them.
    std::vector<Edit> renames;
    std::vector<Graph> graphs;
};

enum class Severity { Note, Warning, Error };
std::string_view severityName(Severity severity);

/// Something about a node that the user should know.
struct Finding {
    std::string rule;
    Severity severity = Severity::Warning;
    NodeId node{};
    std::string message;
    std::size_t position = 0; ///< it holds from this position on; the Rewriter fills this in
    std::size_t pass = 0; ///< and this, its place in Timeline::passes
    std::string remedy; ///< what to do about it, where the message does not say
    std::string remedyPass; ///< the pass of ours that does that
    std::string source; ///< "model.py:41", where the line at fault is not that of the node
};

struct Costs;

/// A program and the steps that were taken from it. A position counts steps: 0 is the program as read, and
/// `steps[n]` leads from position n to n + 1. A finished timeline never changes, so threads may share it.
struct Timeline {
    Program initial;
    std::vector<PassRun> passes;
    std::vector<Step> steps;
    std::vector<Finding> findings;
    /// Every node that exists at any position, as it first appears, and in an order that holds at all of them.
    Program everything;
    bool isComparison = false; ///< the steps were found by comparing graphs, and not taken by our passes
    std::vector<Metric> metrics;
    /// Where the user's own model stands: after the last export that a recording holds, and otherwise at 0.
    std::size_t modelPosition = 0;
    /// The time, memory and size of the built program. Null where the files say nothing about those.
    std::shared_ptr<const Costs> costs;

    /// The program after `position` steps. Takes time in proportion to its nodes and those steps' edits.
    Program at(std::size_t position) const;
    Program last() const { return at(steps.size()); }
};

using TimelinePtr = std::shared_ptr<const Timeline>;

} // namespace passlens
