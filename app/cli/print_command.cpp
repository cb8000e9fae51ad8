#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "engine/graph/print.h"
#include "engine/support/error.h"

namespace passlens::cli {
namespace {

struct PrintRequest : Input {
    std::string graph;
    bool json = false;
};

int runPrint(const PrintRequest& request)
{
    const Timeline& timeline = *request.load();
    const std::optional<Program> listed =
        request.graph.empty() ? std::nullopt : timeline.initial.source->readGraph(request.graph);
    const Program program = listed ? *listed : timeline.at(request.position(timeline));
    const GraphId graph = aboutFile(request.file, [&] {
        return listed || request.graph.empty() ? GraphId::Top : program.graphNamed(request.graph);
    });
    if (request.json)
        printJson(json::Object{{"graph", listed ? request.graph : program.graph(graph).name},
                               {"text", printGraph(program, graph)}});
    else
        fmt::print("{}", withoutControls(printGraph(program, graph)));
    return 0;
}

} // namespace

Usage printCommand()
{
    static PrintRequest given;
    const Usage::Options own = {{{"--graph"}, "NAME", "A nested graph, as `info` lists them", &given.graph}};
    return {"print", "Print a graph as PyTorch does",
            given.fileOptions() + own + given.passOptions() + given.stopOption() + jsonOption(given.json),
            [] { return runPrint(given); }};
}

} // namespace passlens::cli
