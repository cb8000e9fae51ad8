#pragma once

#include "engine/formats/open.h"
#include "engine/formats/zip.h"

namespace passlens::pt2 {

/// Hands over the graphs of one method of an ExecuTorch ETRecord, in the order of lowering.
/// False, with nothing read, if the archive is no ETRecord.
bool readEtRecord(const ZipArchive& archive, const std::filesystem::path& path, const OpenOptions& options,
                  const StageSink& sink);

} // namespace passlens::pt2
