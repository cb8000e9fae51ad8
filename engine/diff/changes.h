#pragma once

#include "engine/diff/matching.h"

namespace passlens {

/// How two versions of a node differ. What only one of them knows, as when printed text has no types, is no difference.
struct Changes {
    bool dtype = false;
    bool shape = false;
    bool layout = false; ///< the order of its dimensions in memory
    bool constants = false; ///< the arguments that are not nodes, or the weight that it stands for
    bool isRewired = false; ///< it reads other nodes

    /// Whether the node itself differs, whichever nodes it reads.
    bool any() const { return dtype || shape || layout || constants; }
};

/// Without a `matching`, the two nodes' programs share their ids.
Changes changesBetween(const Node& before, const Node& after, const Matching* matching = nullptr);

/// The nodes that it reads, in order and with repeats.
std::vector<NodeId> inputsOf(const Node& node);

/// The values of a node's arguments, with "%" for each node. Equal for one call in any file format.
std::string constantsText(const Node& node);

} // namespace passlens
