#pragma once

#include "engine/graph/comparison.h"
#include "engine/layout/card.h"
#include "engine/layout/geometry.h"

namespace passlens {

/// A set of Sides.
struct Sides {
    std::uint8_t bits = 0;

    static Sides only(Side side) { return {static_cast<std::uint8_t>(1U << indexOf(side))}; }
    bool has(Side side) const { return (bits & only(side).bits) != 0; }
    bool isBoth() const { return bits == 3; }
    void add(Sides more) { bits |= more.bits; }
};

/// The picture of one comparison. It is the layout of both sides together, so whatever did not change has the same
/// place in both. It never changes, so threads may share it.
struct Scene {
    using Index = std::uint32_t;

    /// A node, a folded group or an open group.
    struct Item {
        Rect rect; ///< a leaf's holds its card on either side, and its label
        Place begin = 0; ///< the places that it stands for
        Place end = 0;
        std::optional<GroupId> group;
        bool isOpen = false;
        bool sharesPlace = false; ///< it is on one side only, and another item takes its place on the other
        Sides sides;
        Mark mark = Mark::None;
        std::optional<std::size_t> pass; ///< that changed it

        Index parent = 0;
        std::array<CardPtr, 2> cards; ///< by side. An open group shows just the title.
        std::vector<Index> children;
        Index firstWire = 0; ///< the wires inside an open group
        Index endWire = 0;

        const Card& card(Side side) const { return *cards[indexOf(side)]; }
        /// The card's own box, or an open group's frame.
        Rect box(Side side) const;
    };

    struct Wire {
        Curve curve;
        Index source = 0; ///< the leaf whose value it carries
        Place firstReader = 0; ///< all that read the value through this wire lie between these
        Place lastReader = 0;
        Sides sides;
        bool hasArrow = false;
    };

    /// An edge between two leaves.
    struct Edge {
        Index from = 0;
        Index to = 0;
        Sides sides;
        bool isFar = false; ///< it has no wires, and is drawn only while one of its ends is selected
    };

    OutlinePtr outline;
    std::shared_ptr<const Comparison> comparison;
    std::vector<Item> items; ///< the root first, and each group before what is in it
    std::vector<Wire> wires;
    std::vector<Edge> edges;
    std::vector<Index> leafAt; ///< by place; 0 where nothing is shown

    Rect bounds() const { return items.front().rect; }
    NodeId nodeOf(const Item& item) const { return outline->order[item.begin]; }
    std::vector<NodeId> nodesOf(const Item& item) const
    {
        return {outline->order.begin() + item.begin, outline->order.begin() + item.end};
    }
    /// The leaf that shows a node, which may be a folded group.
    const Item* itemOf(NodeId node) const;
    /// The group's own item, or the folded group around it.
    const Item* itemOf(GroupId group) const;
    /// What to show of the first step in the range: its subject, and as much of the rest as fits into `height`.
    std::optional<Rect> areaOfFirstStep(double height) const;
    /// The innermost item at a point, or else the root.
    const Item& itemAt(Side side, double x, double y) const;
};

using ScenePtr = std::shared_ptr<const Scene>;

} // namespace passlens
