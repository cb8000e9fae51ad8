#include "engine/load/load.h"

#include "engine/diff/chain.h"

#include <utility>

namespace passlens {

Timeline loadTimeline(const std::vector<std::filesystem::path>& files, const Pipeline& pipeline,
                      const OpenOptions& options)
{
    Chain chain;
    for (const std::filesystem::path& file : files) {
        openStages(file, options, [&, isFirst = true](Stage stage) mutable {
            stage.isOtherFile = std::exchange(isFirst, false);
            chain.add(std::move(stage));
        });
    }
    Timeline timeline = std::move(chain).finish();
    return timeline.isComparison ? std::move(timeline) : pipeline.run(std::move(timeline.initial), options.progress);
}

} // namespace passlens
