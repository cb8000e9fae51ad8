#pragma once

#include "widgets/core/checker.h"
#include "widgets/panels/page_writer.h"

namespace passlens {

// The parts of the inspector's page that tell how a node fared. `node` is one of the scene's.

void describeFindings(PageWriter& page, NodeId node, const Checker& checker);
/// Where it runs, and its value under each metric.
void describeOutcome(PageWriter& page, NodeId node, const Timeline& timeline, const Checker& checker);

} // namespace passlens
