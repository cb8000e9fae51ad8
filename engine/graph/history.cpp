#include "engine/graph/history.h"

#include "engine/support/error.h"

#include <algorithm>

namespace passlens {

std::vector<Event> historyOf(const Timeline& timeline, NodeId node)
{
    std::vector<Event> events;
    for (std::size_t index = 0; index < timeline.steps.size(); ++index) {
        const std::vector<Edit>& edits = timeline.steps[index].edits;
        const auto own = std::ranges::find(edits, node, &Edit::id);
        if (own == edits.end())
            continue;
        Event& event = events.emplace_back(Event{index, *own});
        for (const Edit& edit : edits) {
            if (!own->before && !edit.after)
                event.origins.push_back(edit);
        }
    }
    return events;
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
