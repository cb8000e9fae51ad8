#pragma once

#include "engine/prediction/decompositions.h"

namespace passlens {

/// Whether a call that decomposes into `pattern` yields its first argument's memory, and no copy of it.
bool yieldsView(const Program& program, const Node& node, const Template* pattern);

/// The operator with which PyTorch puts a view's new content back into what it is a view of. Empty for a view that
/// covers all of that, which is undone by one of its own kind.
std::string_view scatterInto(const Node& view);

} // namespace passlens
