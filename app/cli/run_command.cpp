#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/formats/pt2/pt2.h"

#include <fmt/core.h>

namespace passlens::cli {

void run(const Request& request)
{
    const TimelinePtr& timeline = loadTimeline(request);
    const std::size_t position = finalPosition(request, *timeline);
    if (!request.output.empty())
        savePt2(timeline->at(position), request.output, ProgressLine().progress());
    writeReport(request, timeline, position);

    if (json::Object report; request.json)
        return fmt::print("{}\n", addSteps(report, *timeline, position).text());
    printSteps(*timeline, position);
    if (!request.output.empty())
        say("Saved " + request.output);
}

} // namespace passlens::cli
