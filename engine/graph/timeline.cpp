#include "engine/graph/timeline.h"

namespace passlens {

std::string_view severityName(Severity severity)
{
    constexpr std::string_view names[] = {"note", "warning", "error"};
    return names[indexOf(severity)];
}

Program Timeline::at(std::size_t position) const
{
    Program program{initial.nodes, everything.graphs, initial.replacements, initial.source};
    program.nodes.resize(everything.nodes.size());
    for (const Step& step : std::span(steps).first(std::min(position, steps.size()))) {
        for (const Edit& edit : step.edits)
            program.nodes[indexOf(edit.id)] = edit.after;
        program.replacements.insert(program.replacements.end(), step.replacements.begin(), step.replacements.end());
    }
    for (Graph& graph : program.graphs)
        std::erase_if(graph.nodes, [&](NodeId id) { return !program.find(id); });
    return program;
}

} // namespace passlens
