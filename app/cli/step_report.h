#pragma once

#include "app/cli/options.h"
#include "engine/support/json_text.h"

namespace passlens::cli {

/// `node`, with `graph` beside it where the node is nested.
json::Object located(const Program& program, const Node& node);
/// For people: "arange in submod_1 (model.py:41)".
std::string placeOf(const Program& program, const Node& node);

/// Adds `passes`, `steps`, `declined` and `findings` up to a position.
json::Object& addSteps(json::Object& report, const Timeline& timeline, std::size_t position);
/// The same for people. Steps of one kind are counted together.
void printSteps(const Timeline& timeline, std::size_t position);
} // namespace passlens::cli
