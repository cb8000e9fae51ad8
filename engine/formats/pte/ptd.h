#pragma once

#include "engine/formats/open.h"
#include "engine/formats/pte/call.h"

namespace passlens {

namespace ptd {

/// A file of weights that a program refers to by key.
struct Source : passlens::Source {
    Bytes file;
    Bytes index; ///< the header and the FlatBuffer
    std::vector<pte::Weight> items; ///< each with its key and its bytes

    std::map<std::string, std::uint64_t> weightChecksums() const override;
    std::vector<Fact> facts(std::optional<NodeId> node) const override;
};

/// A graph that only returns the weights, with a Source of the kind above. `path` is what the bytes were read from.
Program readData(const Bytes& file, const std::filesystem::path& path);

} // namespace ptd

/// Use openStages(), which also names the file in errors.
void readPtd(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink);

} // namespace passlens
