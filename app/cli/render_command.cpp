#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "engine/layout/layouter.h"
#include "engine/layout/picture.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

namespace passlens::cli {

namespace {

struct RenderRequest : Input, TargetFlags {
    std::string output;
    std::string lens;
    bool unfold = false;
    bool changesOnly = false;
    bool dark = false;
    bool json = false;
};

int runRender(const RenderRequest& request)
{
    // With more steps than this the groups stay folded and count them, which keeps the picture a readable size.
    constexpr std::size_t mostRevealedSteps = 40;

    const std::string extension = lowerCase(std::filesystem::path(request.output).extension().string());
    if (extension != ".svg" && extension != ".dot")
        throw Error("{}: the picture's name should end in .svg or .dot", request.output);

    const CheckOptions options = request.checkOptions();
    const TimelinePtr& timeline = request.load();
    const std::size_t position = request.position(*timeline);
    // A lens shows the user's own model, unless a step is asked for.
    const std::size_t model = timeline->modelPosition;
    const StepRange range = !request.lens.empty() && !request.stopAfter && timeline->isComparison
                                ? StepRange{model, model}
                                : StepRange{0, position};
    const auto outline = std::make_shared<const Outline>(timeline, range);
    Folding folding(outline);
    std::vector<NodeId> changed;
    for (const Step& step : std::span(timeline->steps)
                                .first(range.from == range.to          ? 0
                                       : position <= mostRevealedSteps ? position
                                                                       : 1))
        std::ranges::copy(Folding::nodesOf(step), std::back_inserter(changed));
    folding.reveal(changed);
    if (request.unfold)
        folding.setAllOpen(true);

    const ScenePtr scene = Layouter(outline).scene(range, folding, request.changesOnly, ProgressLine().progress());
    const Palette& palette = request.dark ? Palette::dark() : Palette::light();
    View view{.area = scene->bounds().grown(16), .palette = &palette};
    std::array<Lens, 2> lenses;
    for (const Side side : {Side::Before, Side::After}) {
        const Program& program = scene->comparison->program(side);
        if (lowerCase(request.lens) == "delegation" || (request.lens.empty() && options.target)) {
            const CheckResult result = options.target ? check(program, options) : check(*timeline, options);
            lenses[indexOf(side)] = {*outline, program, result.delegation, result.findings};
        } else if (!request.lens.empty()) {
            lenses[indexOf(side)] = {*outline, program, metricNamed(*timeline, request.lens)};
        }
        view.lenses[indexOf(side)] = &lenses[indexOf(side)];
    }
    saveFile(request.output, extension == ".svg" ? toSvg(Picture(*scene, view)) : toDot(*scene, palette));
    request.json ? printJson(json::Object{{"output", request.output}, {"steps", position}})
                 : say("Saved " + request.output);
    return 0;
}

} // namespace

Usage renderCommand()
{
    static RenderRequest given;
    const Usage::Options own = {
        {{"-o", "--output"}, "OUT.svg", "The picture, as .svg or .dot", &given.output, true},
        {{"--lens"}, "NAME", "Colour the nodes by delegation, or by a metric such as time", &given.lens},
        {{"--unfold"}, "", "Open every group", &given.unfold},
        {{"--changes-only"}, "", "Draw only rewritten nodes and their neighbours", &given.changesOnly},
        {{"--dark"}, "", "Use the dark theme", &given.dark}};
    return {"render", "Draw the graph before and after, with changes marked",
            given.fileOptions() + given.companionOptions() + given.passOptions() + given.stopOption() + given.options()
                + own + jsonOption(given.json),
            [] { return runRender(given); }};
}

} // namespace passlens::cli
