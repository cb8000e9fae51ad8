#pragma once

#include "engine/gnn/padding/call.h"

#include <map>

namespace passlens {

/// Names one pattern of real and unused slots in a padded edge list.
enum class SlotsId : std::size_t {};

/// The patterns of one graph. A pattern is only a recipe until a guard asks for its mask, so following padding
/// through a graph adds no nodes. Equal recipes get the same id, and share one mask.
class Slots {
public:
    /// Part of a concatenation. Without a pattern, all its slots are real.
    struct Piece {
        std::optional<SlotsId> slots;
        std::int64_t length = 0;

        auto operator<=>(const Piece&) const = default;
    };

    /// A dimension that holds `outer` runs of the slots of `base`, and each slot `inner` times in a row.
    struct Repetition {
        SlotsId base{};
        std::int64_t outer = 1;
        std::int64_t inner = 1;
    };

    /// The slots where an edge list is not -1.
    SlotsId fromEdges(NodeId edges);
    /// The slots where a boolean node is true.
    SlotsId fromMask(NodeId mask);
    /// The slots that are real in both.
    SlotsId both(SlotsId a, SlotsId b);
    SlotsId joined(std::vector<Piece> pieces);
    SlotsId repeated(const Repetition& repetition);
    /// The inverse of repeated(). Any other pattern is one run of itself.
    Repetition repetition(SlotsId id) const;

    bool isMask(NodeId node) const { return m_ids.contains({Kind::Mask, node}); }

    /// A boolean vector, true for the real slots. Its nodes are added on first use, so ask in execution order.
    Tensor mask(Builder& builder, SlotsId id);

private:
    enum class Kind { Mask, Edges, Intersection, Concatenation, Repetition };
    struct Recipe {
        Kind kind;
        NodeId node{};
        std::vector<Piece> pieces;
        std::int64_t outer = 1;
        std::int64_t inner = 1;

        auto operator<=>(const Recipe&) const = default;
    };

    SlotsId intern(Recipe recipe);
    bool narrows(SlotsId a, SlotsId b) const;
    Tensor build(Builder& builder, const Recipe& recipe) const;

    std::vector<Recipe> m_recipes; ///< by id; each refers only to earlier ones
    std::map<Recipe, SlotsId> m_ids;
    std::map<SlotsId, NodeId> m_masks;
};

/// Says that one dimension of a tensor runs over the slots of a padded edge list.
struct Padding {
    SlotsId slots{};
    int axis = 0;
    bool holdsFiller = false; ///< the unused slots are known to hold -1, and not some arbitrary value
};

/// An input that runs over padded slots.
struct Padded {
    const Input* input;
    Padding padding;
};

} // namespace passlens
