#pragma once

#include "engine/graph/comparison.h"

#include <limits>

namespace passlens {

enum class GroupId : std::uint32_t { Root = 0 };

/// A position in Outline::order.
using Place = std::uint32_t;
inline constexpr Place nowhere = std::numeric_limits<Place>::max();

/// Nodes that follow one another, and fold into one box.
struct Group {
    enum class Kind {
        Root,
        Module,
        Repeat, ///< calls of numbered modules of one class
        Run, ///< a slice of a group that is too long to lay out at once
        Nested, ///< a nested graph
        Replacement, ///< the nodes that one rewrite put in place of an operator
    };
    /// A node, by its place, or else a group.
    struct Member {
        Place place = nowhere;
        GroupId group = GroupId::Root;
    };

    Kind kind = Kind::Root;
    GroupId parent = GroupId::Root;
    std::string title;
    std::string detail; ///< a module's class
    std::string key; ///< names the group again after the model is exported anew
    Place begin = 0;
    Place end = 0;
    std::vector<Member> members;
    std::size_t steps = 0; ///< how many of the outline's steps are about a node inside
};

/// How a node appears in the picture.
enum class Role : std::uint8_t {
    Card,
    Row, ///< a weight, or a dequantized weight: a line in the cards that read it
    Chip, ///< a dequantize node that stands for a quantize and dequantize pair
    InChip, ///< the quantize node of such pairs
    Frame, ///< a get_attr node, shown as the group of its nested graph
};

/// What is drawn of a timeline and how it folds. It never changes, so threads may share it.
///
/// For our own passes it covers all steps at once, so groups and their ids hold still while the user steps. Someone
/// else's passes may rewrite every node many times, so there it covers only the two programs of one range.
struct Outline {
    /// By default the range is the whole timeline.
    explicit Outline(TimelinePtr source, std::optional<StepRange> range = {});

    struct Entry {
        Role role = Role::Card;
        bool isLeftInFloat = false;
        bool hasFarReaders = false; ///< its long edges are drawn as labelled stubs
        Place place = nowhere; ///< its own, or that of the node that shows it. An unused weight has none.
    };

    TimelinePtr timeline;
    StepRange span; ///< the steps that it covers
    Program program; ///< all nodes that it has, in one order
    std::vector<Entry> entries; ///< by node
    std::vector<NodeId> order; ///< the cards and chips in execution order, with nested graphs inline
    std::vector<GroupId> groupAt; ///< by place, the innermost group
    std::vector<Group> groups; ///< by id; a group comes before those inside it

    bool covers(StepRange range) const { return !timeline->isComparison || range == span; }
    std::span<const Step> steps() const { return std::span(timeline->steps).subspan(span.from, span.to - span.from); }
    const Entry& entry(NodeId id) const { return entries[indexOf(id)]; }
    const Group& group(GroupId id) const { return groups[indexOf(id)]; }
    /// Whether the edge between two places is left out, and named in its reader instead.
    bool isFar(Place from, Place to) const;

    /// Calls `visit(Place)` for the start of each edge that ends at `node`, which is any version of a card or chip.
    /// `side` is a program that has the node.
    template <typename Visit>
    void forEachSource(const Program& side, const Node& node, const Visit& visit) const
    {
        node.forEachInput([&](NodeId input) {
            if (entry(input).role == Role::InChip)
                forEachSource(side, (side.find(input) ? side : program).node(input), visit);
            else if (entry(input).role != Role::Row && entry(input).place != nowhere)
                visit(entry(input).place);
        });
    }
};

using OutlinePtr = std::shared_ptr<const Outline>;

/// Some of an outline's places. Says in constant time how many of them a group holds.
class PlaceSet {
public:
    PlaceSet() = default;
    /// The places at which these nodes are shown.
    PlaceSet(const Outline& outline, const std::vector<NodeId>& nodes);

    bool isEmpty() const { return m_before.empty() || m_before.back() == 0; }
    std::size_t count(Place begin, Place end) const { return isEmpty() ? 0 : m_before[end] - m_before[begin]; }

private:
    std::vector<std::uint32_t> m_before; ///< by place, how many come before it
};

} // namespace passlens
