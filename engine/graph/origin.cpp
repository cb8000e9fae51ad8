#include "engine/graph/origin.h"

#include "engine/support/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace passlens {
namespace {

/// Reads a line of the form `File "model.py", line 41, in forward`.
std::optional<SourceLine> frameAt(std::string_view text)
{
    constexpr std::string_view opening = "File \"";
    constexpr std::string_view middle = "\", line ";
    const std::size_t end = text.rfind(middle);
    if (!text.starts_with(opening) || end == std::string_view::npos || end < opening.size())
        return std::nullopt;
    SourceLine frame{std::string(text.substr(opening.size(), end - opening.size()))};
    std::ranges::replace(frame.file, '\\', '/');
    std::from_chars(text.data() + end + middle.size(), text.data() + text.size(), frame.line);
    return frame;
}

bool isInsidePyTorch(const SourceLine& frame)
{
    // A build from source is not in site-packages, and people cut that part off the paths that they share.
    const std::string path = "/" + frame.file;
    return path.starts_with("/<eval_with_key>") || path.starts_with("/torch/")
           || std::ranges::any_of(std::array{"-packages/torch/", "/torch/nn/", "/torch/fx/"},
                                  [&](const char* part) { return path.find(part) != std::string::npos; });
}

} // namespace

std::string SourceLine::location() const
{
    return std::string(lastPart(file, '/')) + ":" + std::to_string(line);
}

const Module* Origin::owner() const
{
    const Module* found = module.get();
    while (found && found->isReplacement)
        found = found->parent.get();
    return found;
}

std::string Origin::location() const
{
    const std::optional<SourceLine> line = sourceLine();
    return line ? line->location() : "";
}

std::optional<SourceLine> Origin::sourceLine() const
{
    if (!stackTrace)
        return std::nullopt;
    std::optional<SourceLine> best;
    const std::vector<std::string_view> lines = split(*stackTrace, '\n');
    for (std::size_t i = 0; i < lines.size(); ++i) {
        std::optional<SourceLine> frame = frameAt(trimmed(lines[i]));
        if (!frame || (best && isInsidePyTorch(*frame) && !isInsidePyTorch(*best)))
            continue;
        if (i + 1 < lines.size() && !frameAt(trimmed(lines[i + 1])))
            frame->code = trimmed(lines[i + 1]);
        best = std::move(frame);
    }
    return best;
}

} // namespace passlens
