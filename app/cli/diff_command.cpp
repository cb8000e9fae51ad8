#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/diff/chain.h"
#include "engine/diff/changes.h"
#include "engine/formats/open.h"
#include "engine/support/error.h"

#include <array>

namespace passlens::cli {
namespace {

struct DiffRequest : Input, ReportFlag {
    std::string otherFile;
    bool json = false;
};

/// The graphs to compare: the last of each of two files, or the first and the last of one.
std::array<Stage, 2> stagesToCompare(const DiffRequest& request)
{
    std::array<Stage, 2> pair;
    ProgressLine line;
    const bool isOneFile = request.otherFile.empty();
    for (std::size_t side = 0; side < (isOneFile ? 1 : 2); ++side) {
        const std::string& file = side == 0 ? request.file : request.otherFile;
        std::size_t count = 0;
        openStages(file, {request.model, line.progress()}, [&](Stage stage) {
            if (!stage.program)
                return;
            pair[isOneFile ? std::min<std::size_t>(count, 1) : side] = {stage.name, std::move(stage.program)};
            ++count;
        });
        if (isOneFile && count < 2)
            throw Error("{}: it holds one graph. Give a second file to compare it with", file);
        if (!isOneFile && count > 1)
            complain(fmt::format("warning: {}: it holds {} graphs, and the last is compared. `steps` shows them all",
                                 file, count));
    }
    return pair;
}

/// Nothing if the node is the same in both.
std::optional<json::Text> changeReport(const Program& after, const Node& one, const Node& other,
                                       const Matching& matching)
{
    const Changes changes = changesBetween(one, other, &matching);
    std::vector<std::string_view> what;
    for (const auto& [word, differs] : {std::pair("dtype", changes.dtype),
                                        {"shape", changes.shape},
                                        {"args", changes.constants || changes.isRewired}}) {
        if (differs)
            what.emplace_back(word);
    }
    if (what.empty())
        return std::nullopt;
    json::Object object{{"before", one.name}};
    object.add("after", other.name).add("what", what).add("rewired", changes.isRewired);
    if (other.graph != GraphId::Top)
        object.add("graph", after.graph(other.graph).name);
    return object;
}

json::Object matchReport(const Program& before, const Program& after, const Matching& matching)
{
    json::Object matched;
    std::vector<json::Text> nested;
    std::vector<std::string_view> added;
    std::vector<std::string_view> removed;
    std::vector<json::Text> changed;
    std::vector<bool> survives(before.nodes.size());
    const auto noteNested = [&](const Program& program, const Node& node, std::string_view fate) {
        if (node.graph != GraphId::Top)
            nested.push_back(located(program, node).add("change", fate));
    };
    for (const Graph& graph : after.graphs) {
        for (const NodeId id : graph.nodes) {
            const Node& node = after.node(id);
            const std::optional<NodeId> partner = matching.nodes[indexOf(id)];
            if (!partner) {
                added.push_back(node.name);
                noteNested(after, node, "added");
                continue;
            }
            survives[indexOf(*partner)] = true;
            if (node.graph == GraphId::Top)
                matched.add(before.node(*partner).name, node.name);
            if (std::optional<json::Text> change = changeReport(after, before.node(*partner), node, matching))
                changed.push_back(std::move(*change));
        }
    }
    for (const Graph& graph : before.graphs) {
        for (const NodeId id : graph.nodes) {
            if (survives[indexOf(id)])
                continue;
            removed.push_back(before.node(id).name);
            noteNested(before, before.node(id), "removed");
        }
    }
    return json::Object()
        .add("matched", matched)
        .add("added", added)
        .add("removed", removed)
        .add("changed", changed)
        .add("nested", nested);
}

int runDiff(const DiffRequest& request)
{
    const auto [before, after] = stagesToCompare(request);
    Chain chain;
    chain.add(before);
    chain.add(after);
    json::Object report =
        request.json ? matchReport(*before.program, *after.program, chain.lastMatching()) : json::Object();
    const auto timeline = std::make_shared<const Timeline>(std::move(chain).finish());
    request.write(timeline, timeline->steps.size(),
                  request.otherFile.empty() ? std::vector{request.file} : std::vector{request.file, request.otherFile});

    if (request.json)
        printJson(addSteps(report, *timeline, timeline->steps.size()));
    else if (timeline->steps.empty())
        say("The graphs are the same, apart from names and order.");
    else
        printSteps(*timeline, timeline->steps.size());
    return !timeline->steps.empty();
}

} // namespace

Usage diffCommand()
{
    static DiffRequest given;
    const Usage::Options own = {
        {{}, "OTHER", "The later graph. Without it, the first and last graphs in FILE", &given.otherFile}};
    return {"diff", "Compare two graphs by structure, whatever their nodes are called",
            given.fileOptions() + own + given.options() + jsonOption(given.json), [] { return runDiff(given); }};
}

} // namespace passlens::cli
