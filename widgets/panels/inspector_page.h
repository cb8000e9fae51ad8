#pragma once

#include "widgets/core/session.h"

namespace passlens {

/// The inspector's content, as HTML in the theme's colours. A link's address is the id of a node.
std::string inspectorPage(const Scene& scene, const Session::Selection& selection);

} // namespace passlens
