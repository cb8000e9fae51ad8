#pragma once

#include "engine/graph/program.h"

namespace passlens {

/// An argument as torch.fx prints it. `sigil` goes in front of the names of nodes.
std::string printArgument(const Program& program, const Argument& argument, std::string_view sigil = "%");

/// One line of printGraph(), without its indent.
std::string printNode(const Program& program, const Node& node, std::size_t userCount);

/// The graph as PyTorch's `print(program.graph)` gives it.
std::string printGraph(const Program& program, GraphId graph = GraphId::Top);

} // namespace passlens
