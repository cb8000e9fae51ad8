#pragma once

#include "engine/graph/timeline.h"

namespace passlens {

/// A step's rewrite as one line of PyTorch, such as `matmul = F.linear(relu, self.table.weight)`. Its variables are the
/// names of nodes. `after` holds the nodes after the step. Empty where the step adds too many nodes for one line.
/// With `numbersVariables`, the values on the way are t1, t2 and so on, for code that is read without the graph.
std::string codeOfStep(const Step& step, const Program& after, bool numbersVariables = false);

/// One node of `program` as a statement in the same style.
std::string codeOfNode(const Node& node, const Program& program);

} // namespace passlens
