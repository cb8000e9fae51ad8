#include "engine/formats/pt2/edge_stage.h"

#include <algorithm>
#include <deque>
#include <fmt/format.h>
#include <set>

namespace passlens::pt2 {

void nameExportedNodes(Program& edge, std::string_view graphId)
{
    // `from_node` is JSON inside a JSON string, and most of the file. So it is searched, and not parsed.
    const std::string mark = fmt::format(R"(\"graph_id\": {},)", graphId);
    constexpr std::string_view opening = R"({\"name\": \")";
    for (NodePtr& node : edge.nodes) {
        const std::string_view text = node->origin.record;
        const std::size_t found = text.find(mark);
        const std::size_t start = found == std::string_view::npos ? found : text.rfind(opening, found);
        if (start == std::string_view::npos || node->calls(getItemTarget)) // which has the record of its call
            continue;
        const std::string_view rest = text.substr(start + opening.size());
        Node named = *node;
        named.origin.exported = std::make_shared<const std::string>(rest.substr(0, rest.find('\\')));
        node = std::make_shared<const Node>(std::move(named));
    }
}

void addVerdicts(Stage& edge, RecordSource& source)
{
    std::map<std::uint32_t, std::deque<std::uint32_t>> takers; // by handle, a partition for each node that has it
    std::set<std::uint32_t> onCpu;
    for (const auto& [index, instruction] : source.handles.instructions) {
        if (instruction.isDelegate)
            source.partitions.push_back({instruction.backend});
        for (const std::uint32_t handle : instruction.handles)
            instruction.isDelegate ? takers[handle].push_back(source.partitions.size()) : void(onCpu.insert(handle));
    }
    if (source.handles.instructions.empty())
        return;
    for (const NodeId id : edge.program->graph().nodes) {
        const Node& node = edge.program->node(id);
        if (!node.isCall() || node.isDelegate())
            continue;
        Verdict& verdict = edge.facts.verdicts.emplace_back(Verdict{.node = id});
        if (const auto found = takers.find(node.origin.handle); found != takers.end()) {
            verdict.partition = found->second.front();
            verdict.isApproximate = onCpu.contains(node.origin.handle);
            if (found->second.size() > 1)
                found->second.pop_front();
        }
    }
}

} // namespace passlens::pt2
