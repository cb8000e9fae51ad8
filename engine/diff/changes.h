#pragma once

#include "engine/graph/node.h"

namespace passlens {

/// How two versions of a node differ, apart from which nodes they read. What only one of them knows, as when
/// printed text has no types, is no difference.
struct Changes {
    bool dtype = false;
    bool shape = false;
    bool constants = false; ///< the arguments that are not nodes, or the weight that it stands for

    bool any() const { return dtype || shape || constants; }
};

Changes changesBetween(const Node& before, const Node& after);

/// The values of a node's arguments, with "%" for each node. Equal for one call in any file format.
std::string constantsText(const Node& node);

} // namespace passlens
