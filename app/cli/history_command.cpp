#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/graph/history.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens::cli {
namespace {

/// The node of the export that this one comes from.
Lineage lineageOf(const Timeline& timeline, NodeId id, const std::vector<Event>& events)
{
    const Source& source = *timeline.initial.source;
    const Node& node = *versionAt(timeline, id, timeline.steps.size());
    if (source.isPartition())
        return {.rootName = node.origin.exported ? *node.origin.exported : "", .isRecorded = true};
    if (indexOf(id) < timeline.lineage.size())
        return timeline.lineage[indexOf(id)];
    const NodeId first = timeline.initial.find(id)        ? id
                         : events.front().origins.empty() ? events.front().edit.id
                                                          : events.front().origins.front().id;
    return {.rootName = timeline.initial.find(first) ? timeline.initial.node(first).name : "", .isRecorded = true};
}

struct HistoryRequest : Input {
    std::string node;
    std::string graph;
    bool json = false;
};

void printHistory(const HistoryRequest& request)
{
    const Timeline& timeline = *request.load();
    const NodeId id = aboutFile(request.file, [&] { return lastNodeNamed(timeline, request.node, request.graph); });
    const std::vector<Event> events = ancestryOf(timeline, id);
    const Lineage lineage = lineageOf(timeline, id, events);
    const auto nodeIn = [](const Event& event) -> const Node& {
        return event.edit.after ? *event.edit.after : *event.edit.before;
    };
    const auto passOf = [&](const Event& event) { return timeline.passes[timeline.steps[event.step].pass].name; };

    if (request.json) {
        const auto entry = [&](const Event& event) {
            return located(timeline.everything, nodeIn(event))
                .add("event", event.verb())
                .add("pass", passOf(event))
                .add("step", event.step + 1)
                .add("reason", timeline.steps[event.step].reason)
                .add("from", json::array(event.origins, [](const Edit& edit) { return edit.before->name; }));
        };
        return printJson(json::Object{{"node", request.node},
                                      {"original", timeline.initial.find(id) != nullptr},
                                      {"origin", lineage.rootName.empty() ? json::Text() : lineage.rootName},
                                      {"origin_is_recorded", lineage.isRecorded},
                                      {"history", json::array(events, entry)}});
    }
    if (const Node* original = timeline.initial.find(id))
        say(fmt::format("It is in the first graph, as {}.", placeOf(timeline.initial, *original)));
    else if (!lineage.rootName.empty())
        say(fmt::format("It comes from {} in the export{}.", lineage.rootName,
                        lineage.isRecorded ? "" : ", to judge by source lines and structure"));
    for (const Event& event : events) {
        const std::string from =
            joined(event.origins, ", ", [&](const Edit& edit) { return placeOf(timeline.everything, *edit.before); });
        say(fmt::format("Step {}: {} {} {}{}", event.step + 1, passOf(event), event.verb(), nodeIn(event).name,
                        from.empty() ? "" : " from " + elided(from, 200)));
        say("    " + timeline.steps[event.step].reason);
    }
}

} // namespace

Usage historyCommand()
{
    static HistoryRequest given;
    const Usage::Options own = {{{}, "NODE", "Its name at any step", &given.node, true},
                                {{"--graph"}, "NAME", "The nested graph that holds it", &given.graph}};
    return {"history", "Tell which pass made a node, from what, and which changed it",
            given.fileOptions() + own + given.passOptions() + jsonOption(given.json), [] {
                printHistory(given);
                return 0;
            }};
}

} // namespace passlens::cli
