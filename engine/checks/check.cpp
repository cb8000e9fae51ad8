#include "engine/checks/check.h"

#include "engine/checks/real_verdicts.h"
#include "engine/checks/rule.h"
#include "engine/graph/operators.h"
#include "engine/graph/partitions.h"
#include "engine/prediction/prediction.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <map>

namespace passlens {
namespace {

/// Each cost takes a pass over the graph, and no real model has this many kinds of operator on the CPU.
constexpr std::size_t mostCosts = 200;

std::vector<CpuOperator> rankedCpuOperators(const Delegation& delegation)
{
    std::vector<CpuOperator> cpu;
    std::map<std::string_view, std::size_t> places;
    for (const Verdict& verdict : delegation.verdicts) {
        if (verdict.partition > 0 || verdict.isNested || verdict.operatorName == "getitem")
            continue;
        if (places.try_emplace(verdict.operatorName, cpu.size()).second)
            cpu.push_back({.name = verdict.operatorName, .isKnown = verdict.isKnown});
        CpuOperator& each = cpu[places[verdict.operatorName]];
        if (++each.count == 1 || each.nodes.back() != verdict.node)
            each.nodes.push_back(verdict.node);
    }
    const auto partitionsWith = [&](std::string_view name) {
        std::vector<bool> isTaken;
        for (const Verdict& verdict : delegation.verdicts)
            isTaken.push_back(verdict.isAccepted || verdict.operatorName == name);
        return std::ranges::max(partitionsOf(delegation.verdicts, isTaken));
    };
    const std::uint32_t now = cpu.empty() ? 0 : partitionsWith({});
    for (CpuOperator& each : std::span(cpu).first(std::min(cpu.size(), mostCosts)))
        each.cost = now - std::min(now, partitionsWith(each.name));
    std::ranges::stable_sort(cpu, std::greater(),
                             [](const CpuOperator& each) { return std::pair(each.cost, each.count); });
    return cpu;
}

} // namespace

CheckOptions checkOptionsFor(std::string_view targetOrChipset)
{
    if (std::ranges::count(allTargets(), lowerCase(targetOrChipset), &Target::name) > 0)
        return {&targetNamed(targetOrChipset)};
    try {
        const Spec spec = Spec::forChipset(targetOrChipset);
        return {.target = &targetNamed(spec.kind().target), .chipset = spec.chipset()};
    } catch (const Error& error) {
        throw Error("the targets are {}, or a chipset: {}",
                    joined(allTargets(), ", ", [](const Target& each) { return each.name; }), error.what());
    }
}

std::string CpuOperator::partitionerName() const
{
    // These never become edge operators, and go by their bare Python names.
    const bool isBare = kernelOf(name) == Kernel::BuiltIn || name == "aten.scalar_tensor.default";
    return isBare ? name.substr(name.find('.') + 1) : name;
}

std::string CheckResult::summary() const
{
    std::size_t count = 0;
    for (const CpuOperator& each : cpu)
        count += each.count;
    return delegation.hasPartitioner && !delegation.verdicts.empty()
               ? fmt::format("{}, {} on the CPU", counted(delegation.partitions.size(), "partition"),
                             count > 0 ? counted(count, "call") : "nothing")
               : "";
}

CheckResult check(const Program& program, const CheckOptions& options, const Progress& progress)
{
    std::optional<Delegation> built = builtDelegation(program);
    return report(program,
                  built ? std::move(*built) : predictedDelegation(program, *options.target, options.release, progress),
                  options);
}

CheckResult report(const Program& program, Delegation delegation, const CheckOptions& options)
{
    delegation.hasPartitioner = !options.target || !options.target->releases.empty();
    CheckResult result{std::move(delegation)};
    if (result.delegation.hasPartitioner)
        result.cpu = rankedCpuOperators(result.delegation);
    const std::vector<NodeId> order = program.executionOrder();
    const Inspection inspection{program, options, order, result};
    for (const Rule& rule : allRules()) {
        for (Finding& finding : rule.appliesTo(options.target) ? rule.run(inspection) : std::vector<Finding>()) {
            finding.rule = rule.name;
            result.findings.push_back(std::move(finding));
        }
    }

    std::vector<std::size_t> positions(program.nodes.size());
    for (std::size_t position = 0; position < order.size(); ++position)
        positions[indexOf(order[position])] = position;
    std::ranges::stable_sort(result.findings, {}, [&](const Finding& each) { return positions[indexOf(each.node)]; });
    return result;
}

} // namespace passlens
