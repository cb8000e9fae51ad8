#pragma once

#include "engine/graph/stage.h"
#include "engine/support/progress.h"

namespace passlens {

inline constexpr std::size_t maxTextBytes = std::size_t{512} << 20;

/// Finds the graphs that PyTorch printed into `text`, among log lines or Markdown: by `print(graph)`,
/// `print(program)`, `print_readable()`, `code` or `print_tabular()`. False if there is none.
/// One that is damaged or cut short is a warning, with its line, or an Error if no other is whole.
bool readPrintedGraphs(std::string_view text, const std::filesystem::path& path, const Progress& progress,
                       const StageSink& sink);

} // namespace passlens
