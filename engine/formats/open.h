#pragma once

#include "engine/graph/program.h"
#include "engine/support/progress.h"

namespace passlens {

struct OpenOptions {
    /// Which program to take from an archive that holds several. By default "model", or else the first.
    std::string model;
    Progress progress;
};

/// Reads a model, whatever its file is called. Nothing in it is unpickled or executed, and weights are not read.
/// Throws Error with the file's name and the cause.
Program openProgram(const std::filesystem::path& path, const OpenOptions& options = {});

/// Says what a file that starts with these bytes is, if it is a known kind that passlens cannot open as a model.
std::optional<std::string> describeOtherFile(std::string_view start);

} // namespace passlens
