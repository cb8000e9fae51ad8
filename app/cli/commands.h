#pragma once

#include "engine/checks/check.h"

#include <optional>
#include <string>
#include <vector>

namespace passlens::cli {

/// Everything that can be given on the command line. Each command looks at its own part.
struct Request {
    std::string file;
    std::string otherFile;
    std::string model;
    std::string node;
    std::string report;
    std::string output;
    std::string graph;
    std::string chipset;
    std::string target;
    std::string release;
    std::string failOn;
    std::vector<std::string> passes;
    std::vector<std::string> settings;
    std::optional<std::size_t> stopAfter;
    std::optional<std::size_t> maxPartitions;
    bool json = false;
    bool showsAll = false;
    bool unfold = false;
    bool changesOnly = false;
    bool dark = false;
};

// Each prints its result to standard output, and throws Error for bad input.
void info(const Request& request);
void print(const Request& request);
void passes(const Request& request);
/// Also serves `steps`, which has no passes of ours to run.
void run(const Request& request);
/// Whether the graphs differ.
bool diff(const Request& request);
/// Whether the model fails.
bool check(const Request& request);
void history(const Request& request);
void render(const Request& request);
void encodeSpec(const Request& request);
void decodeSpec(const Request& request);

/// Opens the request's file and runs its passes, with progress on a terminal and warnings on standard error.
/// The timeline stays until the program ends: taking a large one apart would add a tenth to the run.
const TimelinePtr& loadTimeline(const Request& request);
/// From --target, --chipset and --executorch. Without the first two it has no target.
CheckOptions checkOptions(const Request& request);
/// The position that --stop-after asks for, or the last one.
std::size_t finalPosition(const Request& request, const Timeline& timeline);

} // namespace passlens::cli
