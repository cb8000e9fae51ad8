#include "engine/report/extraction.h"

#include "engine/graph/history.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <set>

namespace passlens {
namespace {

std::string shellWord(std::string_view text)
{
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos)
        return std::string(text);
    return "'" + joined(split(elided(text, text.size()), '\''), R"('\'')") + "'";
}

} // namespace

std::string extractionCommand(const Timeline& timeline, std::span<const NodeId> nodes)
{
    const Program model = timeline.model();
    const std::vector<std::optional<NodeId>> standIns = counterparts(timeline, model);
    std::set<NodeId> chosen;
    for (const NodeId id : nodes) {
        if (const std::optional<NodeId> own = standIns[indexOf(id)]; own && model.node(*own).isCall()
                                                                     && model.node(*own).graph == GraphId::Top
                                                                     && !model.node(*own).name.starts_with('-'))
            chosen.insert(*own);
    }
    if (chosen.empty() || model.source->holdsInstructions)
        throw Error("There is nothing to extract. Select calls in the main graph of a .pt2 file or of a recording.");
    return fmt::format("python -m passlens extract {} {} -o repro.pt2",
                       shellWord(model.source->format == "pt2" ? model.source->path.string() : "model.pt2"),
                       joined(chosen, " ", [&](NodeId id) { return shellWord(model.node(id).name); }));
}

} // namespace passlens
