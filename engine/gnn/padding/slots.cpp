#include "engine/gnn/padding/slots.h"

#include "engine/gnn/padding/marks.h"

#include <algorithm>

namespace passlens {

SlotsId Slots::intern(Recipe recipe)
{
    const auto [place, isNew] = m_ids.try_emplace(recipe, static_cast<SlotsId>(m_recipes.size()));
    if (isNew)
        m_recipes.push_back(std::move(recipe));
    return place->second;
}

SlotsId Slots::fromEdges(NodeId edges)
{
    return intern({Kind::Edges, edges});
}

SlotsId Slots::fromMask(NodeId mask)
{
    return intern({Kind::Mask, mask});
}

bool Slots::narrows(SlotsId a, SlotsId b) const
{
    const Recipe& recipe = m_recipes[indexOf(a)];
    return a == b || (recipe.kind == Kind::Intersection && std::ranges::count(recipe.pieces, b, &Piece::slots) > 0);
}

SlotsId Slots::both(SlotsId a, SlotsId b)
{
    if (narrows(a, b))
        return a;
    if (narrows(b, a))
        return b;
    return intern({.kind = Kind::Intersection, .pieces = {{std::min(a, b)}, {std::max(a, b)}}});
}

SlotsId Slots::joined(std::vector<Piece> pieces)
{
    return intern({.kind = Kind::Concatenation, .pieces = std::move(pieces)});
}

SlotsId Slots::repeated(const Repetition& repetition)
{
    if (repetition.outer == 1 && repetition.inner == 1)
        return repetition.base;
    return intern({Kind::Repetition, {}, {{repetition.base}}, repetition.outer, repetition.inner});
}

Slots::Repetition Slots::repetition(SlotsId id) const
{
    const Recipe& recipe = m_recipes[indexOf(id)];
    return {recipe.kind == Kind::Repetition ? *recipe.pieces.front().slots : id, recipe.outer, recipe.inner};
}

Tensor Slots::mask(Builder& builder, SlotsId id)
{
    const auto isBuilt = [&](SlotsId each) { return m_masks.contains(each) && builder.contains(m_masks.at(each)); };
    std::set<SlotsId> missing;
    for (std::vector pending{id}; !pending.empty();) {
        const SlotsId next = pending.back();
        pending.pop_back();
        if (isBuilt(next) || !missing.insert(next).second)
            continue;
        for (const Piece& piece : m_recipes[indexOf(next)].pieces) {
            if (piece.slots)
                pending.push_back(*piece.slots);
        }
    }
    for (const SlotsId each : missing)
        m_masks[each] = builder.named(marks::mask, [&] { return build(builder, m_recipes[indexOf(each)]); }).id();
    return builder.tensor(m_masks.at(id));
}

Tensor Slots::build(Builder& builder, const Recipe& recipe) const
{
    if (recipe.kind == Kind::Mask)
        return builder.tensor(recipe.node).along(0, 1);
    if (recipe.kind == Kind::Edges)
        return notEqual(builder.tensor(recipe.node).select(0, 0), -1);
    std::vector<Tensor> parts;
    parts.reserve(recipe.pieces.size());
    for (const Piece& piece : recipe.pieces)
        parts.push_back(piece.slots ? builder.tensor(m_masks.at(*piece.slots))
                                    : builder.full({piece.length}, true, DType::Bool));
    if (recipe.kind == Kind::Repetition)
        return parts[0].unsqueeze(1).expand({recipe.outer, parts[0].size(0), recipe.inner}).along(0, 1);
    return recipe.kind == Kind::Intersection ? parts[0] & parts[1] : cat(parts, 0);
}

} // namespace passlens
