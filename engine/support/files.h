#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace passlens {

/// The first `limit` bytes of a file, or all of a shorter one. Throws Error with the cause alone: see aboutFile().
std::string readStart(const std::filesystem::path& path, std::size_t limit);

/// Whether this is "-" for standard input, or a pipe: something that can be read only once.
bool isStream(const std::filesystem::path& path);
/// All of a file or a stream. Throws Error if there is more than `limit`.
std::string readWhole(const std::filesystem::path& path, std::size_t limit);

/// Has `write` fill a temporary file beside `path`, and then puts that in its place. If anything fails, what was at
/// `path` stays whole. A symbolic link is followed, and permissions are kept. Throws Error naming `path`.
void replaceFile(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& write);

/// Whether Ctrl+C has come during replaceFile(). A long `write` asks this, and throws.
bool isSaveInterrupted();

/// Saves `bytes` by way of replaceFile().
void saveFile(const std::filesystem::path& path, std::string_view bytes);

} // namespace passlens
