#include "engine/checks/skip_sets.h"

#include "engine/support/error.h"
#include "engine/support/json_text.h"

#include <set>

namespace passlens {

std::string skipSetText(const Program& program, std::span<const NodeId> nodes, SkipSet kind)
{
    std::set<std::string_view> names;
    for (const NodeId id : nodes) {
        const Node* node = program.find(id);
        if (node && node->graph == GraphId::Top && node->target.starts_with("executorch.exir.dialects.edge."))
            names.insert(kind == SkipSet::NodeIds ? node->name : node->operatorName());
    }
    if (names.empty())
        throw Error("Qualcomm's partitioner knows only the names of edge operators, and the selection has none. Select "
                    "them in a recording of the lowering, an ETRecord or a printed edge graph.");
    // JSON's strings are Python's too.
    return fmt::format("{}={{{}}}", kind == SkipSet::NodeIds ? "skip_node_id_set" : "skip_node_op_set",
                       joined(names, ", ", json::quoted));
}

} // namespace passlens
