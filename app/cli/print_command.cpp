#include "app/cli/program_report.h"
#include "engine/formats/print.h"
#include "engine/support/error.h"
#include "engine/support/json_text.h"

namespace passlens::cli {

void print(const Request& request)
{
    const Timeline& timeline = *loadTimeline(request);
    const std::optional<Program> listed = listedProgram(request, *timeline.initial.source);
    const Program program = listed ? *listed : timeline.at(finalPosition(request, timeline));
    const GraphId graph = aboutFile(request.file, [&] {
        return listed || request.graph.empty() ? GraphId::Top : program.graphNamed(request.graph);
    });
    const std::string text = printGraph(program, graph);
    if (request.json)
        fmt::print("{}\n", json::Object()
                               .addString("graph", listed ? request.graph : program.graph(graph).name)
                               .addString("text", text)
                               .text());
    else
        fmt::print("{}", text);
}

} // namespace passlens::cli
