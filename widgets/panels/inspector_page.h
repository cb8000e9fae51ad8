#pragma once

#include "widgets/core/checker.h"

namespace passlens {

/// The inspector's content, as HTML in the theme's colours. A link's address is the id of a node, or
/// "pass:" and the name of a pass to run.
std::string inspectorPage(const Scene& scene, const Session::Selection& selection, const Checker& checker);

} // namespace passlens
