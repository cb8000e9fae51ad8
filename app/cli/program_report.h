#pragma once

#include "engine/formats/pte/pte.h"

namespace passlens::cli {

// What `info` adds for a built program.

/// An object with a member for each method.
std::string methodsJson(const pte::Source& source);
void printMethods(const pte::Source& source);

} // namespace passlens::cli
