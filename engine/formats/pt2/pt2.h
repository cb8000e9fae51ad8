#pragma once

#include "engine/formats/open.h"

namespace passlens {

/// Reads an archive from torch.export.save. Use openStages(), which also names the file in errors.
void readPt2(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink);

/// Saves a program that was read from a `.pt2`, at any step, in the layout and schema of that file. Whatever did not
/// change is copied byte for byte, and weights are streamed from the original, which may also be `path`.
/// Throws Error, and leaves `path` as it was, if the write fails or the original's weights have changed on disk.
void savePt2(const Program& program, const std::filesystem::path& path, const Progress& progress = {});

} // namespace passlens
