#include "engine/graph/history.h"

#include "engine/support/error.h"

#include <algorithm>

namespace passlens {

namespace {

/// By node. One of our own passes makes its nodes for the step's subject.
std::vector<std::optional<NodeId>> parentsOf(const Timeline& timeline)
{
    std::vector<std::optional<NodeId>> parents(timeline.everything.nodes.size());
    std::ranges::transform(timeline.lineage, parents.begin(), &Lineage::parent);
    for (const Step& step : timeline.isComparison ? std::span<const Step>() : timeline.steps) {
        for (const Edit& edit : step.edits) {
            if (!edit.before && step.subject < edit.id)
                parents[indexOf(edit.id)] = step.subject;
        }
    }
    return parents;
}

std::vector<Edit> originsOf(const Timeline& timeline, std::size_t step, NodeId node)
{
    std::vector<Edit> removals = timeline.steps[step].edits;
    std::erase_if(removals, [](const Edit& edit) { return edit.after != nullptr; });
    if (!timeline.isComparison) {
        std::ranges::stable_partition(removals,
                                      [&](const Edit& edit) { return edit.id == timeline.steps[step].subject; });
        return removals;
    }
    const std::optional<NodeId> parent = timeline.lineage[indexOf(node)].parent;
    if (!parent)
        return {};
    const auto removal = std::ranges::find(removals, *parent, &Edit::id);
    return {removal != removals.end() ? *removal : Edit{*parent, timeline.everything.nodes[indexOf(*parent)]}};
}

} // namespace

std::vector<Event> historyOf(const Timeline& timeline, NodeId node)
{
    std::vector<Event> events;
    for (std::size_t index = 0; index < timeline.steps.size(); ++index) {
        const std::vector<Edit>& edits = timeline.steps[index].edits;
        if (const auto own = std::ranges::find(edits, node, &Edit::id); own != edits.end())
            events.push_back({index, *own, own->before ? std::vector<Edit>() : originsOf(timeline, index, node)});
    }
    return events;
}

std::vector<Event> ancestryOf(const Timeline& timeline, NodeId node)
{
    std::vector<Event> events = historyOf(timeline, node);
    while (!events.empty() && !events.front().origins.empty()) {
        std::vector<Event> earlier = historyOf(timeline, events.front().origins.front().id);
        std::erase_if(earlier, [&](const Event& event) { return event.step >= events.front().step; });
        if (earlier.empty())
            break;
        events.insert(events.begin(), earlier.begin(), earlier.end());
    }
    return events;
}

std::vector<std::optional<NodeId>> counterparts(const Timeline& timeline, const Program& program)
{
    // A parent is older than its children, so it has the smaller id.
    const std::vector<std::optional<NodeId>> parents = parentsOf(timeline);
    std::vector<std::optional<NodeId>> found(parents.size());
    for (std::size_t id = 0; id < found.size(); ++id) {
        const std::optional<NodeId> root = id < timeline.lineage.size() ? timeline.lineage[id].root : std::nullopt;
        if (program.find(static_cast<NodeId>(id)))
            found[id] = static_cast<NodeId>(id);
        else if (parents[id] && found[indexOf(*parents[id])])
            found[id] = found[indexOf(*parents[id])];
        else if (root && program.find(*root))
            found[id] = root;
    }
    for (std::size_t id = found.size(); id-- > 0;) {
        if (parents[id] && found[id] && !found[indexOf(*parents[id])])
            found[indexOf(*parents[id])] = found[id];
    }
    return found;
}

NodePtr versionAt(const Timeline& timeline, NodeId node, std::size_t position)
{
    const auto versionIn = [&](const std::vector<Edit>& edits) {
        const auto edit = std::ranges::find(edits, node, &Edit::id);
        return edit == edits.end() ? nullptr : edit->after ? edit->after : edit->before;
    };
    // Our own passes rename nothing.
    for (auto pass = timeline.passes.rbegin(); timeline.isComparison && pass != timeline.passes.rend(); ++pass) {
        for (std::size_t step = std::min(pass->end, position); step-- > pass->begin;) {
            if (NodePtr version = versionIn(timeline.steps[step].edits))
                return version;
        }
        if (NodePtr version = pass->begin < position ? versionIn(pass->renames) : nullptr)
            return version;
    }
    return timeline.everything.nodes[indexOf(node)];
}

NodeId lastNodeNamed(const Timeline& timeline, std::string_view name, std::string_view graph)
{
    const auto isIt = [&](const NodePtr& node) {
        return node && node->name == name
               && (graph.empty() ? node->graph == GraphId::Top : timeline.everything.graph(node->graph).name == graph);
    };
    const Program last = timeline.last();
    if (const auto found = std::ranges::find_if(last.nodes, isIt); found != last.nodes.end())
        return static_cast<NodeId>(found - last.nodes.begin());
    for (auto pass = timeline.passes.rbegin(); pass != timeline.passes.rend(); ++pass) {
        for (std::size_t step = pass->end; step-- > pass->begin;) {
            const std::vector<Edit>& edits = timeline.steps[step].edits;
            if (const auto found = std::ranges::find_if(edits, isIt, &Edit::before); found != edits.end())
                return found->id;
        }
        if (const auto found = std::ranges::find_if(pass->renames, isIt, &Edit::before); found != pass->renames.end())
            return found->id;
    }
    throw Error("no node is called '{}' at any step", name);
}

} // namespace passlens
