#pragma once

#include "engine/formats/pt2/etrecord.h"

namespace passlens::pt2 {

// What an ETRecord tells about its edge graph, apart from the graph itself.

/// Fills in Origin::exported from each node's `from_node`. `graphId` is the record's `export_graph_id`.
void nameExportedNodes(Program& edge, std::string_view graphId);

/// Says for each call which delegate took it, and lists the source's partitions. The record knows only handles. So if
/// nodes that share a handle went to the CPU and to a delegate, all of them count as delegated, and as approximate.
void addVerdicts(Stage& edge, RecordSource& source);

} // namespace passlens::pt2
