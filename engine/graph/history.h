#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// Something that a step did to a node.
struct Event {
    std::size_t step = 0; ///< its place in Timeline::steps
    Edit edit;
    /// For a node that the step made, the nodes that it came from. Their histories go on from there.
    std::vector<Edit> origins;

    /// "made", "changed" or "removed"
    std::string_view verb() const { return !edit.before ? "made" : edit.after ? "changed" : "removed"; }
};

/// Every step that made, changed or removed a node, in order.
std::vector<Event> historyOf(const Timeline& timeline, NodeId node);

/// The history of the node that this one came from, and so on back to the first graph, and then its own.
std::vector<Event> ancestryOf(const Timeline& timeline, NodeId node);

/// By any node of the timeline, the node that stands for it in `program`, which is the timeline at some position:
/// the node itself, the one that it will come from, or the one that it became.
std::vector<std::optional<NodeId>> counterparts(const Timeline& timeline, const Program& program);

/// A node as it was after `position` steps, or when it was removed before that. Quick for a node that changes often.
NodePtr versionAt(const Timeline& timeline, NodeId node, std::size_t position);
inline NodePtr versionOf(const Timeline& timeline, const Finding& finding)
{
    return versionAt(timeline, finding.node, finding.position);
}

/// The node that last had this name, in the top graph unless another is named. Throws Error if none ever had.
NodeId lastNodeNamed(const Timeline& timeline, std::string_view name, std::string_view graph = {});

} // namespace passlens
