#pragma once

#include "engine/report/difference.h"
#include "widgets/findings/finding_card.h"

namespace passlens {

// What was measured about a finding's cure. Each leaves `context` as it is if nothing was.

/// From the trial in which `fix` added that cure, against the program without it.
void addTrialsGain(FindingCard::Context& context, const Diagnosis& finding, const std::vector<Trial>& trials);
/// From the figures of the finding's line in the two files.
void addLinesGain(FindingCard::Context& context, const Diagnosis& finding, const Difference& difference,
                  bool isEarlier);

} // namespace passlens
