#include "engine/passes/padding/slots.h"

#include "engine/passes/padding/marks.h"

#include <algorithm>

namespace passlens {

SlotsId Slots::intern(Recipe recipe)
{
    const auto [place, isNew] = m_ids.try_emplace(recipe, static_cast<SlotsId>(m_recipes.size()));
    if (isNew)
        m_recipes.push_back(std::move(recipe));
    return place->second;
}

SlotsId Slots::fromMask(NodeId mask)
{
    return intern({.node = mask});
}

bool Slots::narrows(SlotsId a, SlotsId b) const
{
    const Recipe& recipe = m_recipes[indexOf(a)];
    return a == b || (recipe.isIntersection && std::ranges::count(recipe.pieces, b, &Piece::slots) > 0);
}

SlotsId Slots::both(SlotsId a, SlotsId b)
{
    if (narrows(a, b))
        return a;
    if (narrows(b, a))
        return b;
    return intern({.pieces = {{std::min(a, b)}, {std::max(a, b)}}, .isIntersection = true});
}

SlotsId Slots::joined(std::vector<Piece> pieces)
{
    return intern({.pieces = std::move(pieces)});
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
    if (recipe.node)
        return builder.tensor(*recipe.node).along(0, 1);
    std::vector<Tensor> parts;
    parts.reserve(recipe.pieces.size());
    for (const Piece& piece : recipe.pieces)
        parts.push_back(piece.slots ? builder.tensor(m_masks.at(*piece.slots))
                                    : builder.full({piece.length}, true, DType::Bool));
    return recipe.isIntersection ? parts[0] & parts[1] : cat(parts, 0);
}

} // namespace passlens
