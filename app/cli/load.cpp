#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/formats/open.h"
#include "engine/passes/pipeline.h"

#include <fmt/core.h>

namespace passlens::cli {

const TimelinePtr& loadTimeline(const Request& request)
{
    const Pipeline pipeline = Pipeline::parse(request.passes, request.settings);
    ProgressLine line;
    Program program = openProgram(request.file, {request.model, line.progress()});
    for (const std::string& warning : program.source->warnings)
        complain(fmt::format("warning: {}: {}", request.file, warning));
    static auto* const kept = new TimelinePtr;
    return *kept = std::make_shared<const Timeline>(pipeline.run(std::move(program), line.progress()));
}

std::size_t finalPosition(const Request& request, const Timeline& timeline)
{
    return std::min(request.stopAfter.value_or(timeline.steps.size()), timeline.steps.size());
}

} // namespace passlens::cli
