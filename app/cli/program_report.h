#pragma once

#include "app/cli/commands.h"
#include "engine/formats/pte/pte.h"

namespace passlens::cli {

struct ListedGraph {
    std::string name;
    std::size_t nodes = 0;
};

/// What `info` lists as graphs: a built program's methods, an ETRecord's stages, or else those of `program`.
std::vector<ListedGraph> listedGraphs(const Request& request, const Program& program);
/// The method or stage that --graph names, if it names one.
std::optional<Program> listedProgram(const Request& request, const Source& source);

/// An object with a member for each method.
std::string methodsJson(const pte::Source& source);
void printMethods(const pte::Source& source);

} // namespace passlens::cli
