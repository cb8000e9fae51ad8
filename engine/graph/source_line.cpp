// Reads stack traces, and decides which of their frames is the user's line. Nothing else decides that.

#include "engine/graph/origin.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

/// Reads a line of the form `File "model.py", line 41, in forward`.
std::optional<SourceLine> frameAt(std::string_view text)
{
    constexpr std::string_view opening = "File \"";
    constexpr std::string_view middle = "\", line ";
    constexpr std::string_view inside = ", in ";
    const std::size_t end = text.starts_with(opening) ? text.rfind(middle) : std::string_view::npos;
    if (end == std::string_view::npos || end < opening.size())
        return std::nullopt;
    SourceLine frame{std::string(text.substr(opening.size(), end - opening.size()))};
    std::ranges::replace(frame.file, '\\', '/');
    std::from_chars(text.data() + end + middle.size(), text.data() + text.size(), frame.line);
    if (const std::size_t name = text.find(inside, end); name != std::string_view::npos)
        frame.function = text.substr(name + inside.size());
    return frame;
}

/// Whose code a frame is in. A later one is a better answer to "which line?", and the first is no answer.
enum class Author { Toolchain, PyTorch, ToolchainModel, User };

Author authorOf(const SourceLine& frame)
{
    // A build from source is not in site-packages, and people cut that part off the paths that they share. They also
    // keep their own files in a clone of ExecuTorch, so its name alone says nothing.
    const std::string path = "/" + frame.file;
    const auto has = [&](std::string_view part) { return path.find(part) != std::string::npos; };
    const auto hasAny = [&](std::initializer_list<std::string_view> parts) { return std::ranges::any_of(parts, has); };
    if (hasAny({"/<frozen ", "/<passlens", "/<eval_with_key>", "/passlens/_"})
        || (has("/lib/python3") && !has("-packages/")))
        return Author::Toolchain;
    if (path.starts_with("/torch/") || hasAny({"-packages/torch/", "/torch/nn/", "/torch/fx/"}))
        return Author::PyTorch;
    const bool isToolchain =
        path.starts_with("/torchao/")
        || hasAny({"-packages/torchao/", "/torchao/quantization/", "/executorch/backends/", "/executorch/exir/",
                   "/executorch/extension/", "/executorch/export/", "/executorch/devtools/", "/executorch/kernels/"});
    // The models of executorch/examples are the user's. So is a module of the toolchain, if no other code is there.
    return !isToolchain ? Author::User : frame.function == "forward" ? Author::ToolchainModel : Author::Toolchain;
}

} // namespace

std::string SourceLine::location() const
{
    return std::string(lastPart(file, '/')) + ":" + std::to_string(line);
}

bool SourceLine::isInLibrary() const
{
    return authorOf(*this) <= Author::PyTorch;
}

std::vector<SourceLine> framesIn(std::string_view trace)
{
    std::vector<SourceLine> frames;
    bool awaitsCode = false;
    for (const std::string_view text : split(trace, '\n')) {
        std::optional<SourceLine> frame = frameAt(trimmed(text));
        if (frame)
            frames.push_back(std::move(*frame));
        else if (awaitsCode)
            frames.back().code = trimmed(text);
        awaitsCode = frame.has_value();
    }
    return frames;
}

std::optional<SourceLine> usersLineIn(std::string_view trace)
{
    std::optional<SourceLine> best;
    Author bestAuthor = Author::PyTorch;
    for (SourceLine& frame : framesIn(trace)) {
        if (const Author author = authorOf(frame); author >= bestAuthor) {
            best = std::move(frame);
            bestAuthor = author;
        }
    }
    return best;
}

} // namespace passlens
