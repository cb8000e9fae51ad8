#pragma once

#include "engine/graph/rewriter.h"

namespace passlens {

/// Erases the nodes that nothing needs, in all graphs. One step takes a node that nothing reads, together with
/// whatever only it kept alive. Other passes end with this.
void eliminateDeadCode(Rewriter& rewriter);
/// Erases a node without users under the current step, and whatever only it kept alive.
void eraseWithInputs(Rewriter& rewriter, NodeId root);

} // namespace passlens
