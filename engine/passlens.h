#pragma once

#include "engine/passes/pass.h"

/// The engine for programs outside this project. This header and those that it includes are the ones installed.
/// Bad input and failed writes throw an std::runtime_error whose message is meant for the user.
namespace passlens {

/// Reads a model and runs passes on it, by name. `settings` have the form PASS.OPTION=VALUE.
Timeline rewriteFile(const std::filesystem::path& model, const std::vector<std::string>& passes,
                     const std::vector<std::string>& settings = {});

/// Saves a program that was read from a `.pt2`, at any step. If that fails, what was at `path` stays whole.
void saveProgram(const Program& program, const std::filesystem::path& path);

} // namespace passlens
