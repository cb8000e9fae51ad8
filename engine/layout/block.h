#pragma once

#include "engine/layout/geometry.h"
#include "engine/layout/graphviz.h"

#include <optional>

namespace passlens {

/// The inside of one open group, to be laid out alone: boxes in topological order, and the edges between them and
/// through the group's border. A net is one value, with all the edges that carry it.
struct Block {
    static constexpr int border = -1;

    struct Slot {
        double width = 0;
        double height = 0;
    };
    struct Net {
        int slot = border; ///< where it starts: a slot, or the top border
        double dx = 0; ///< from the slot's centre
        double dy = 0; ///< from the slot's top
    };
    struct Link {
        int net = 0;
        int slot = border; ///< where it ends: a slot, or the bottom border
        /// A fixed point on the slot's top, from its centre. Without one, links spread over `spread`.
        std::optional<double> dx;
        double spread = 0;
    };

    std::vector<Slot> slots;
    std::vector<Net> nets;
    std::vector<Link> links;
    std::vector<std::pair<int, int>> below; ///< (a, b): slot b goes below slot a, though no edge is drawn
};

struct BlockLayout {
    /// One rank's worth of a net. It ends a link, or else it is the trunk that the net's longer links share.
    struct Piece {
        Curve curve;
        int net = 0;
        std::optional<int> link;
        int rank = 0; ///< in which it ends
    };

    double width = 0;
    double height = 0;
    std::vector<Rect> slots;
    std::vector<Piece> pieces;
    std::vector<int> linkRanks; ///< by link, the rank in which it ends
    std::vector<double> entries; ///< by net, its x on the top border
    std::vector<double> exits; ///< by net, its x on the bottom border
};

BlockLayout layOut(const Block& block, Graphviz& graphviz);

} // namespace passlens
