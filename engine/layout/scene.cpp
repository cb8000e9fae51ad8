#include "engine/layout/scene.h"

#include "engine/layout/folding.h"

namespace passlens {

Rect Scene::Item::box(Side side) const
{
    return isOpen ? rect : Rect{rect.centerX() - card(side).width / 2, rect.y, card(side).width, card(side).height};
}

const Scene::Item* Scene::itemOf(NodeId node) const
{
    const Place place = outline->entry(node).place;
    return place == nowhere || leafAt[place] == 0 ? nullptr : &items[leafAt[place]];
}

const Scene::Item* Scene::itemOf(GroupId group) const
{
    const Group& wanted = outline->group(group);
    const Item* item = &items.front();
    while (item->isOpen && item->group != group) {
        const auto inner = std::ranges::find_if(item->children, [&](Index child) {
            return items[child].begin <= wanted.begin && wanted.end <= items[child].end;
        });
        if (inner == item->children.end())
            return nullptr;
        item = &items[*inner];
    }
    return item;
}

std::optional<Rect> Scene::areaOfFirstStep(double height) const
{
    const StepRange range = comparison->range();
    if (range.from == range.to)
        return std::nullopt;
    std::optional<Rect> area;
    for (const NodeId id : Folding::nodesOf(outline->timeline->steps[range.from])) {
        const Scene::Item* item = itemOf(id);
        while (item && item->parent != 0 && items[item->parent].mark != Mark::None)
            item = &items[item->parent];
        if (item && !area)
            area = item->rect;
        else if (item && (item->sharesPlace || area->united(item->rect).height < height))
            area = area->united(item->rect);
    }
    return area;
}

const Scene::Item& Scene::itemAt(Side side, double x, double y) const
{
    const Item* item = &items.front();
    while (true) {
        const auto inner = std::ranges::find_if(item->children, [&](Index child) {
            return items[child].sides.has(side) && items[child].rect.contains(x, y);
        });
        if (inner == item->children.end())
            return *item;
        item = &items[*inner];
    }
}

} // namespace passlens
