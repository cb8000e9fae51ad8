#include "engine/diff/load.h"
#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/support/error.h"

namespace passlens::cli {

const TimelinePtr& loadTimeline(const Request& request)
{
    const Pipeline pipeline = Pipeline::parse(request.passes, request.settings);
    ProgressLine line;
    static auto* const kept = new TimelinePtr;
    *kept = std::make_shared<const Timeline>(
        passlens::loadTimeline({request.file}, pipeline, {request.model, line.progress()}));
    if ((*kept)->isComparison && !pipeline.passes.empty())
        throw Error("{}: it holds a sequence of graphs, and passes run on one. `steps` shows the sequence",
                    request.file);
    for (const std::string& warning : (*kept)->initial.source->warnings)
        complain(fmt::format("warning: {}: {}", request.file, warning));
    return *kept;
}

std::size_t finalPosition(const Request& request, const Timeline& timeline)
{
    return std::min(request.stopAfter.value_or(timeline.steps.size()), timeline.steps.size());
}

} // namespace passlens::cli
