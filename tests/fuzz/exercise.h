#pragma once

#include <filesystem>
#include <string_view>

namespace passlens::test {

/// Gives `bytes` to a reader, and whatever that accepts to the rest of the engine. `reader` names a folder in
/// tests/fuzz/cases. For "pt2", bytes that are no zip file are taken as the graph's JSON.
/// A refusal with an Error is a right answer. Any other exception, or a crash, is a fault.
void exercise(std::string_view reader, std::string_view bytes, const std::filesystem::path& scratchFolder);

} // namespace passlens::test
