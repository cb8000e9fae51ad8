#include "engine/checks/real_verdicts.h"

#include "engine/graph/operators.h"

#include <algorithm>

namespace passlens {

std::optional<Delegation> builtDelegation(const Program& program)
{
    const auto isDelegate = [](const NodePtr& node) { return node && node->isDelegate(); };
    if (!program.source->holdsInstructions && std::ranges::none_of(program.nodes, isDelegate))
        return {};
    Delegation delegation{Delegation::Basis::Built,
                          "As it was built",
                          "This is no prediction, and the partitions are those of every backend.",
                          {},
                          program.source->partitions};
    std::uint32_t count = 0;
    for (const NodeId id : program.executionOrder()) {
        const Node& node = program.node(id);
        const std::string_view name = node.operatorName();
        if (node.isCall() && name != getItemTarget && !name.starts_with("memory.") && !name.starts_with("control."))
            delegation.verdicts.push_back({.node = id,
                                           .operatorName = std::string(name),
                                           .partition = node.isDelegate() ? ++count : 0,
                                           .isAccepted = node.isDelegate(),
                                           .isNested = node.graph != GraphId::Top,
                                           .isKnown = isKnownOperator(name),
                                           .remedy = "Check the .pt2 that this was built from, to see why."});
    }
    delegation.partitions.resize(count);
    return delegation;
}

std::optional<Delegation> recordedDelegation(const Timeline& timeline)
{
    Delegation delegation{Delegation::Basis::Recorded, "As it was recorded"};
    for (const PassRun& pass : timeline.passes) {
        // A later partitioner has the last word on what the earlier ones left.
        std::erase_if(delegation.verdicts,
                      [&](const Verdict& each) { return each.partition == 0 && !pass.facts.verdicts.empty(); });
        for (Verdict verdict : pass.facts.verdicts) {
            const Node& node = timeline.everything.node(verdict.node);
            verdict.operatorName = node.calls(getItemTarget) ? "getitem" : node.operatorName();
            verdict.isAccepted = verdict.partition > 0;
            delegation.partitions.resize(std::max<std::size_t>(delegation.partitions.size(), verdict.partition));
            if (!node.isDelegate())
                delegation.verdicts.push_back(std::move(verdict));
        }
    }
    return delegation.verdicts.empty() ? std::nullopt : std::optional(std::move(delegation));
}

} // namespace passlens
