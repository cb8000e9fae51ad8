#pragma once

#include "engine/formats/open.h"
#include "engine/passes/pipeline.h"

namespace passlens {

/// One model from one or several of its files, in any order: a `.pt2`, a recording, a `.pte`, `.ptd` files, an ETRecord
/// and an ETDump. The timeline comes from the file that knows most, and has the costs, metrics and findings that the
/// files tell together. A `.pte` is the last stage after an ETRecord or a `.pt2`.
/// Throws Error, with the reason if the files do not belong together.
Timeline loadModel(const std::vector<std::filesystem::path>& files, const OpenOptions& options);

/// Whatever the files hold, as a timeline. For one graph that is the pipeline's steps. For several, in one file or in
/// many, it is the way from each to the next, and the pipeline does not run. One file, and files that describe one
/// built program, are read as loadModel() reads them. Throws Error.
Timeline loadTimeline(const std::vector<std::filesystem::path>& files, const Pipeline& pipeline,
                      const OpenOptions& options);

/// Runs passes on a timeline of one graph, and keeps what is known about its costs.
Timeline withPasses(const Timeline& timeline, const Pipeline& pipeline, const Progress& progress);

} // namespace passlens
