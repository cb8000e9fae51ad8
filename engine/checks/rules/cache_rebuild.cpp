#include "engine/checks/rule.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {
namespace {

/// The tensor that a call copies whole, with one slice replaced. `written` is the user's node for that call.
std::optional<NodeId> partlyReplacedBy(const Node& call, const Node* written)
{
    const std::string_view stem = outOfPlaceStem(call.operatorName());
    if (stem == "slice_scatter" || stem == "select_scatter")
        return call.firstInput();
    // That is what select_scatter decomposes into.
    const bool isWrite = stem == "where" && written && written->operatorName().find("_.") != std::string_view::npos
                         && outOfPlaceStem(written->operatorName()) != "masked_fill";
    const Argument* kept = isWrite ? argumentAt(call, "2other") : nullptr;
    return kept && kept->get<NodeId>() ? std::optional(*kept->get<NodeId>()) : std::nullopt;
}

} // namespace

std::vector<Finding> findCacheRebuild(const Inspection& inspection)
{
    constexpr std::uint64_t smallest = 64 << 10;
    const Evidence& evidence = inspection.evidence;
    const Program& program = inspection.program;
    if (inspection.result.delegation.basis == Delegation::Basis::Predicted)
        return {};
    std::vector<Finding> findings;
    std::map<NodeId, NodeId> buffers; // by the calls that give a buffer's new contents
    for (const NodeId id : inspection.order) {
        const Node& node = program.node(id);
        const std::optional<NodeId> old = node.isCall() ? partlyReplacedBy(node, evidence.modelNode(id)) : std::nullopt;
        if (!old
            || (!buffers.contains(*old)
                && !(program.node(*old).isWeight() && program.node(*old).input == Node::Input::Buffer)))
            continue;
        const Node& buffer = program.node(buffers[id] = buffers.contains(*old) ? buffers[*old] : *old);
        const std::uint64_t bytes = byteCount(*buffer.value);
        if (bytes < smallest)
            continue;
        const std::vector<double>& times = evidence.effort.milliseconds;
        findings.push_back(
            {.node = id,
             .message = fmt::format(
                 "A write to a slice of {} builds all {} of that buffer again, and copies it back, in each run.",
                 elided(buffer.attribute.empty() ? buffer.name : buffer.attribute, 80), sizeText(bytes)),
             .remedy =
                 "Call cache.index_copy_(dim, positions, values) on the buffer itself, not on a slice of it. Then "
                 "build with ExecutorchBackendConfig(run_reinplace_pass=True), which makes that write in place."});
        if (indexOf(id) < times.size())
            findings.back().cost = {Metric::Unit::Milliseconds, times[indexOf(id)], evidence.milliseconds()};
    }
    return findings;
}

} // namespace passlens
