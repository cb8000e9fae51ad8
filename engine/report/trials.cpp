#include "engine/report/trials.h"

#include "engine/passes/pipeline.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

/// Whether the one does what the other proposes.
bool covers(const Cure& tried, const Cure& proposed)
try {
    if (tried.kind != proposed.kind || proposed.passes().empty() || tried.passes() == proposed.passes())
        return tried.kind == proposed.kind;
    const std::vector<const Pass*> passes = Pipeline::parse(tried.passes()).expanded();
    return std::ranges::count(passes, proposed.passes().back(), &Pass::name) > 0;
} catch (const Error&) {
    return false; // it ran a pass that this version lacks
}

} // namespace

const Trial* trialOf(const Cure& cure, std::span<const Trial> trials)
{
    const Trial* found = nullptr;
    for (const Trial& trial : trials) {
        if (!trial.cures.empty() && covers(trial.cures.back(), cure) && (!found || (trial.isKept && !found->isKept)))
            found = &trial;
    }
    return found;
}

std::string outcomeOf(const Trial& trial, std::span<const Trial> trials)
{
    const auto without =
        std::ranges::find(trials, std::vector(trial.cures.begin(), trial.cures.end() - 1), &Trial::cures);
    std::vector<std::string> changes;
    if (without != trials.end() && trial.isKept) {
        addChange(changes, Metric::Unit::Milliseconds, without->milliseconds, trial.milliseconds);
        addChange(changes, Metric::Unit::Count, without->partitions, trial.partitions, " partitions");
        addChange(changes, Metric::Unit::Bytes, without->bytes, trial.bytes);
        addChange(changes, Metric::Unit::Decibels, without->sqnr, trial.sqnr);
    }
    return changes.empty() ? (trial.isKept ? "Tried and kept. " : "Tried and dropped. ") + trial.reason
                           : "The model with " + nameOf(trial) + ": " + joined(changes);
}

std::string nameOf(const Trial& trial)
{
    if (trial.cures.empty())
        return "Your program";
    const Cure& last = trial.cures.back();
    return elided(last.passes().empty() ? last.kind : joined(last.passes()), 80);
}

void addChange(std::vector<std::string>& changes, Metric::Unit unit, std::optional<double> before,
               std::optional<double> after, std::string_view noun)
{
    const Metric scale{.unit = unit};
    if (before && after && scale.text(*before) != scale.text(*after))
        changes.push_back(fmt::format("{} → {}{}", scale.text(*before), scale.text(*after), noun));
}

} // namespace passlens
