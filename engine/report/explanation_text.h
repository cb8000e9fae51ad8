#pragma once

#include "engine/report/explanation.h"
#include "engine/support/json_text.h"

namespace passlens {

/// A page for a terminal. Unless `isWhole`, it has only the first few of each list.
std::string explanationText(const Timeline& timeline, const Explanation& explanation, bool isWhole);

json::Object explanationJson(const Timeline& timeline, const Explanation& explanation);

} // namespace passlens
