#pragma once

#include "engine/formats/open.h"

namespace passlens {

/// Reads one track of a file from `passlens.record`, as docs/recording.md describes it. One that ends in the middle
/// of a pass is read up to there. Use openStages(), which also names the file in errors.
void readRecording(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink);

} // namespace passlens
