#pragma once

#include "engine/graph/stage.h"
#include "engine/support/progress.h"

namespace passlens {

struct OpenOptions {
    /// Which model, method or track of the file to take. By default "model", "forward" or "main", or else the first.
    std::string model;
    Progress progress;
};

/// Reads every graph in a file, whatever it is called: a `.pt2`, a `.pte`, an ETRecord, a recording, or text.
/// "-" is standard input. There is at least one stage, and the first has a program.
void openStages(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink);

/// The last of those graphs. Nothing in it is unpickled or executed, and weights are not read.
/// Throws Error with the file's name and the cause.
Program openProgram(const std::filesystem::path& path, const OpenOptions& options = {});

} // namespace passlens
