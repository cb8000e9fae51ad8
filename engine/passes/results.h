#pragma once

#include "engine/graph/rewriter.h"

namespace passlens {

/// The node through which the graph reads one result of a call: a getitem, or the call itself if it has only one.
struct ResultNode {
    NodeId id{};
    std::size_t position = 0;
};

/// Throws Error if a node reads several results at once.
std::vector<ResultNode> resultNodes(const Rewriter& rewriter, NodeId call);
/// Gives the users of each result to the node at its position in `replacements`, and erases the call.
void replaceCall(Rewriter& rewriter, NodeId call, const std::vector<NodeId>& replacements);
/// Whether a write to this node can be seen only through the result of the call that writes.
bool isFresh(const Rewriter& rewriter, NodeId id);

} // namespace passlens
