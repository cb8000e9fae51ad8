#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "engine/report/explanation_text.h"

namespace passlens::cli {
namespace {

struct ExplainRequest : Input, TargetFlags, ReportFlag {
    bool showsAll = false;
    bool json = false;
};

int runExplain(const ExplainRequest& request)
{
    const CheckOptions options = request.checkOptions();
    const TimelinePtr& timeline = request.loadTogether();
    Explanation explanation = explain(*timeline, options, ProgressLine().progress());
    mergeFindings(explanation, request.findingsBeside(*timeline, options));
    request.write(timeline, timeline->steps.size(), request.files(), {}, options);
    if (request.json)
        printJson(explanationJson(*timeline, explanation));
    else
        fmt::print("{}", explanationText(*timeline, explanation, request.showsAll));
    return 0;
}

} // namespace

Usage explainCommand()
{
    static ExplainRequest given;
    const Usage::Options own = {{{"--all"}, "", "Print every finding and every operator on the CPU", &given.showsAll}};
    return {"explain", "Say why a model is on the CPU, slow, large or wrong",
            given.fileOptions() + given.companionOptions() + given.TargetFlags::options() + own
                + given.ReportFlag::options() + jsonOption(given.json),
            [] { return runExplain(given); }};
}

} // namespace passlens::cli
