#pragma once

#include "engine/formats/open.h"
#include "engine/passes/pipeline.h"

namespace passlens {

/// Whatever the files hold, as a timeline. For one graph that is the pipeline's steps. For several, in one file or in
/// many, it is the way from each to the next, and the pipeline does not run. Throws Error.
Timeline loadTimeline(const std::vector<std::filesystem::path>& files, const Pipeline& pipeline,
                      const OpenOptions& options);

} // namespace passlens
