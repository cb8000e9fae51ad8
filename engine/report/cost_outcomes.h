#pragma once

#include "engine/graph/timeline.h"
#include "engine/support/json_text.h"

namespace passlens {

/// One figure of two lowered or built models: their partitions, calls on the CPU, time, memory or size.
struct Outcome {
    std::string key; ///< in JSON
    std::string label;
    Metric::Unit unit = Metric::Unit::Count;
    std::optional<double> before;
    std::optional<double> after;
    std::string remark;
};

/// Those that either timeline knows. None unless both have been lowered.
std::vector<Outcome> outcomesOf(const Timeline& before, const Timeline& after);
json::Object outcomesJson(const std::vector<Outcome>& outcomes);
/// A table with a line for each. It holds names from the files as they are.
std::string outcomesText(const std::vector<Outcome>& outcomes);

} // namespace passlens
