#pragma once

#include "engine/graph/recorded_run.h"

#include <span>

namespace passlens {

/// The trial in which `fix` added that cure, and rather one that it kept. Null if there is none.
const Trial* trialOf(const Cure& cure, std::span<const Trial> trials);
/// What one of the trials gained over the program without its newest cure, or why it was dropped.
std::string outcomeOf(const Trial& trial, std::span<const Trial> trials);
/// Its newest cure, such as "fold-constants", or "Your program" for the trial without cures.
std::string nameOf(const Trial& trial);

/// Adds "3 → 1 partitions", if both figures are known and read differently.
void addChange(std::vector<std::string>& changes, Metric::Unit unit, std::optional<double> before,
               std::optional<double> after, std::string_view noun = {});

} // namespace passlens
