#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/layout/layouter.h"
#include "engine/layout/picture.h"
#include "engine/layout/placement_map.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

namespace passlens::cli {

void render(const Request& request)
{
    // With more steps than this the groups stay folded and count them, which keeps the picture a readable size.
    constexpr std::size_t mostRevealedSteps = 40;

    const std::string extension = lowerCase(std::filesystem::path(request.output).extension().string());
    if (extension != ".svg" && extension != ".dot")
        throw Error("{}: the picture's name should end in .svg or .dot", request.output);

    const CheckOptions options = checkOptions(request);
    const TimelinePtr& timeline = loadTimeline(request);
    const std::size_t position = finalPosition(request, *timeline);
    const auto outline = std::make_shared<const Outline>(timeline);
    Folding folding(outline);
    std::vector<NodeId> changed;
    for (const Step& step : std::span(timeline->steps).first(position <= mostRevealedSteps ? position : 1))
        std::ranges::copy(Folding::nodesOf(step), std::back_inserter(changed));
    folding.reveal(changed);
    if (request.unfold)
        folding.setAllOpen(true);

    const ScenePtr scene =
        Layouter(outline).scene({0, position}, folding, request.changesOnly, ProgressLine().progress());
    const Palette& palette = request.dark ? Palette::dark() : Palette::light();
    View view{.area = scene->bounds().grown(16), .palette = &palette};
    std::array<PlacementMap, 2> placements;
    for (const Side side : {Side::Before, Side::After}) {
        if (options.target)
            placements[indexOf(side)] = {*outline, passlens::check(scene->comparison->program(side), options)};
        view.placements[indexOf(side)] = &placements[indexOf(side)];
    }
    saveFile(request.output, extension == ".svg" ? toSvg(Picture(*scene, view)) : toDot(*scene, palette));

    if (request.json)
        fmt::print("{}\n", json::Object().addString("output", request.output).addNumber("steps", position).text());
    else
        say("Saved " + request.output);
}

} // namespace passlens::cli
