#include "app/cli/step_report.h"
#include "app/cli/terminal.h"

namespace passlens::cli {
namespace {

struct RunRequest : Input, ReportFlag {
    std::string output;
    bool json = false;
};

int runPasses(const RunRequest& request)
{
    const TimelinePtr& timeline = request.load();
    const std::size_t position = request.position(*timeline);
    if (!request.output.empty())
        timeline->initial.source->save(timeline->at(position), request.output, ProgressLine().progress());
    request.write(timeline, position, {request.file}, request.output);
    json::Object report;
    request.json ? printJson(addSteps(report, *timeline, position)) : printSteps(*timeline, position);
    if (!request.json && !request.output.empty())
        say("Saved " + request.output);
    return 0;
}

} // namespace

Usage runCommand()
{
    static RunRequest given;
    const Usage::Options own = {{{"-o", "--output"}, "OUT.pt2", "Save the rewritten model", &given.output}};
    return {"run", "Run passes, explain each step, and save the result",
            given.fileOptions() + given.passOptions(true) + given.stopOption() + own + given.options()
                + jsonOption(given.json),
            [] { return runPasses(given); }};
}

Usage stepsCommand()
{
    static RunRequest given;
    return {"steps", "Show what each pass did in a recording or a log",
            given.fileOptions() + given.options() + jsonOption(given.json), [] { return runPasses(given); }};
}

} // namespace passlens::cli
