#pragma once

#include "engine/formats/open.h"
#include "engine/formats/pt2/source.h"
#include "engine/formats/pte/handles.h"

namespace passlens::pt2 {

/// Of each graph in an ETRecord.
struct RecordSource : Source {
    using Source::Source;

    bool isEdge = false; ///< this is the graph that `handles` refers to
    pte::Handles handles;

    bool canSave() const override { return false; }
    std::optional<Program> readGraph(const std::string& name) const override;
};

bool isEtRecord(const ZipArchive& archive);

/// Hands over the graphs of one method of an ExecuTorch ETRecord, in the order of lowering.
/// False, with nothing read, if the archive is no ETRecord.
bool readEtRecord(const ZipArchive& archive, const std::filesystem::path& path, const OpenOptions& options,
                  const StageSink& sink);

} // namespace passlens::pt2
