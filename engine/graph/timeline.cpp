#include "engine/graph/timeline.h"

#include <algorithm>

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
    const auto apply = [&](const std::vector<Edit>& edits) {
        for (const Edit& edit : edits)
            program.nodes[indexOf(edit.id)] = edit.after;
    };
    // The order of `everything` is valid at every position, but only our own passes are sure to keep to it.
    const std::vector<Graph>* exactOrder = position == 0 ? &initial.graphs : nullptr;
    for (const PassRun& pass : passes) {
        if (position == 0 || pass.begin > position || (pass.begin == position && pass.end > position))
            break;
        apply(pass.renames);
        for (const Step& step : std::span(steps).subspan(pass.begin, std::min(pass.end, position) - pass.begin)) {
            apply(step.edits);
            program.replacements.insert(program.replacements.end(), step.replacements.begin(), step.replacements.end());
        }
        if (!pass.graphs.empty())
            exactOrder = pass.end <= position ? &pass.graphs : nullptr;
    }
    if (exactOrder)
        std::ranges::copy(*exactOrder, program.graphs.begin());
    for (Graph& graph : program.graphs)
        std::erase_if(graph.nodes, [&](NodeId id) { return !program.find(id); });
    return program;
}

} // namespace passlens
