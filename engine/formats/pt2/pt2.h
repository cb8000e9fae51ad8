#pragma once

#include "engine/formats/open.h"

namespace passlens {

/// Reads an archive from torch.export.save. Use openStages(), which also names the file in errors.
void readPt2(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink);

} // namespace passlens
