#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// Something that a step did to a node.
struct Event {
    std::size_t step = 0; ///< its place in Timeline::steps
    Edit edit;
    /// For a node that the step made, the removals in the same step. Their histories go on from there.
    std::vector<Edit> origins;

    /// "made", "changed" or "removed"
    std::string_view verb() const { return !edit.before ? "made" : edit.after ? "changed" : "removed"; }
};

/// Every step that made, changed or removed a node, in order.
std::vector<Event> historyOf(const Timeline& timeline, NodeId node);

/// The node that last had this name, in the top graph unless another is named. Throws Error if none ever had.
NodeId lastNodeNamed(const Timeline& timeline, std::string_view name, std::string_view graph = {});

} // namespace passlens
