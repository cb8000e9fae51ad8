#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/graph/history.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens::cli {
namespace {

/// Tells the story of the node that this one replaced first, and so on back to the model as it was read.
std::vector<Event> lineage(const Timeline& timeline, NodeId id)
{
    std::vector<Event> events = historyOf(timeline, id);
    while (!events.empty() && !events.front().origins.empty()) {
        const Step& step = timeline.steps[events.front().step];
        const std::vector<Edit>& origins = events.front().origins;
        std::vector<Event> earlier = historyOf(
            timeline, std::ranges::count(origins, step.subject, &Edit::id) > 0 ? step.subject : origins.back().id);
        earlier.pop_back(); // its removal, which is the step that we came from
        if (earlier.empty())
            break;
        events.insert(events.begin(), earlier.begin(), earlier.end());
    }
    return events;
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
    const std::vector<Event> events = lineage(timeline, id);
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
                                      {"history", json::array(events, entry)}});
    }
    if (const Node* original = timeline.initial.find(id))
        say(fmt::format("It is in the first graph, as {}.", placeOf(timeline.initial, *original)));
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
