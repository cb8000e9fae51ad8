#include "widgets/graph/follow.h"

#include <cmath>

namespace passlens {
namespace {

constexpr double readableZoom = 0.85;
constexpr double smallestZoom = 0.75;

QPointF topOf(const Scene::Item& item)
{
    return {item.rect.centerX(), item.rect.y};
}

/// The item of `scene` that shows what `item` of `earlier` did. Ids hold within a timeline, and names beyond it.
const Scene::Item* successor(const Scene& earlier, const Scene::Item& item, const Scene& scene)
{
    if (earlier.outline == scene.outline && item.group)
        return scene.itemOf(*item.group);
    if (earlier.outline->timeline == scene.outline->timeline)
        return scene.itemOf(earlier.nodeOf(item));
    const std::string& name = earlier.outline->program.node(earlier.nodeOf(item)).name;
    for (const NodeId id : scene.outline->order) {
        if (scene.outline->program.node(id).name == name)
            return scene.itemOf(id);
    }
    return nullptr;
}

void holdStill(Camera& camera, const Scene& earlier, const Session& session, const Rect& area)
{
    const Scene& scene = *session.scene();
    const Session::Selection& selection = session.selection();
    std::vector<const Scene::Item*> anchors;
    for (const Scene::Item& item : earlier.items) {
        if (!item.isOpen && item.rect.intersects(area))
            anchors.push_back(&item);
    }
    std::ranges::sort(anchors, {}, [&](const Scene::Item* item) { return std::abs(item->rect.y - area.y); });
    if (selection.node ? earlier.outline->timeline == scene.outline->timeline
                       : selection.group && earlier.outline == scene.outline) {
        const Scene::Item* selected =
            selection.node ? earlier.itemOf(*selection.node) : earlier.itemOf(*selection.group);
        if (selected && selected->rect.intersects(area))
            anchors.insert(anchors.begin(), selected);
    }
    anchors.resize(std::min<std::size_t>(anchors.size(), 8));
    for (const Scene::Item* anchor : anchors) {
        if (const Scene::Item* now = successor(earlier, *anchor, scene))
            return camera.panBy((topOf(*anchor) - topOf(*now)) * camera.zoom());
    }
    camera.panBy({}); // back inside the new bounds
}

/// `target` with the nodes that read it and their other inputs, as far as they fit into the view.
Rect withReaders(const Scene& scene, const Rect& target, const Rect& view)
{
    Rect area = target;
    const auto include = [&](const Rect& more) {
        if (const Rect wider = area.united(more); wider.width < view.width && wider.height < 0.8 * view.height)
            area = wider;
    };
    for (const Scene::Edge& edge : scene.edges) {
        if (scene.items[edge.to].mark != Mark::None) {
            include(scene.items[edge.to].rect);
            include(scene.items[edge.from].rect);
        }
    }
    return area;
}

} // namespace

void followScene(Camera& camera, const Session& session, Session::Cause cause, const Scene* previous)
{
    using Cause = Session::Cause;
    const Scene& scene = *session.scene();
    const Rect before = camera.area();
    camera.setBounds(scene.bounds());
    if (cause == Cause::Opened || !previous)
        camera.fit(scene.bounds(), readableZoom);
    else if (cause == Cause::Fit)
        camera.fit(scene.bounds(), Camera::leastFit);
    else
        holdStill(camera, *previous, session, before);

    std::optional<Rect> target;
    if (cause == Cause::Reveal && session.selectedItem())
        target = session.selectedItem()->rect;
    else if (cause <= Cause::Step)
        target = scene.areaOfFirstStep(camera.area().height);
    if (!target)
        return;
    // The user's zoom is kept, unless the target would be too small to read or too wide to see.
    const double fitting = std::clamp(camera.area().width * camera.zoom() / (target->width + 48), smallestZoom, 1.0);
    if (camera.zoom() < smallestZoom / 2 || (target->width > camera.area().width && camera.zoom() > fitting))
        camera.setZoom(fitting);
    if (cause == Cause::Opened)
        camera.fit(withReaders(scene, *target, camera.area()), camera.zoom(), camera.zoom());
    else
        camera.ensureVisible((cause == Cause::Step && !target->intersects(camera.area())
                                  ? withReaders(scene, *target, camera.area())
                                  : *target)
                                 .grown(8));
}

} // namespace passlens
