#include "engine/checks/check.h"

#include "engine/checks/partitions.h"
#include "engine/checks/rule.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

/// Each cost takes a pass over the graph, and no real model has this many kinds of operator on the CPU.
constexpr std::size_t mostCosts = 200;

void appendInOrder(const Program& program, GraphId graph, std::vector<NodeId>& order)
{
    for (const NodeId id : program.graph(graph).nodes) {
        if (const std::optional<GraphId> body = program.node(id).body)
            appendInOrder(program, *body, order);
        order.push_back(id);
    }
}

std::optional<Backend> backendFor(const CheckOptions& options)
{
    const Target& target = *options.target;
    if (target.releases.empty())
        return std::nullopt;
    // 1.5.1 is a release of 1.5.
    const auto found = std::ranges::find_if(target.releases, [&](std::string_view release) {
        return options.release.empty() || (options.release + '.').starts_with(std::string(release) + '.');
    });
    if (found == target.releases.end())
        throw Error("there is no table for {} in ExecuTorch {}, only for {}", target.title, options.release,
                    joined(target.releases));
    return Backend(target.name, *found);
}

/// In a graph that has been partitioned, each call of a delegate is one.
Partitions delegatesOf(const EdgeGraph& graph)
{
    Partitions partitions;
    for (const EdgeGraph::Call& call : graph.calls)
        partitions.numbers.push_back(isDelegate(graph.operatorOf(call).name) ? ++partitions.count : 0);
    return partitions;
}

void place(const Inspection& inspection, CheckResult& result)
{
    const EdgeGraph& graph = inspection.edge;
    std::vector<bool> isTaken;
    std::vector<CpuOperator> cpu;
    for (const EdgeGraph::Operator& each : graph.operators) {
        isTaken.push_back(inspection.backend->accepts(each.name));
        cpu.push_back({.name = each.name, .isKnown = each.isKnown});
    }
    const Partitions partitions = inspection.isBuilt ? delegatesOf(graph) : partition(graph, isTaken);
    result.partitions = partitions.count;

    for (std::size_t index = 0; index < graph.calls.size(); ++index) {
        const EdgeGraph::Call& call = graph.calls[index];
        const std::uint32_t number = partitions.numbers[index];
        CpuOperator& kind = cpu[call.kind];
        if (kind.name == "getitem")
            continue;
        result.placements[indexOf(call.origin)].add({number, number, number == 0 ? 1U : 0U});
        if (number == 0 && !call.isNested && (++kind.count == 1 || kind.nodes.back() != call.origin))
            kind.nodes.push_back(call.origin);
    }
    for (std::size_t kind = 0; kind < cpu.size(); ++kind) {
        if (cpu[kind].count == 0)
            continue;
        if (!inspection.isBuilt && !isTaken[kind] && result.cpu.size() < mostCosts) {
            isTaken[kind] = true;
            cpu[kind].cost = partitions.count - std::min(partitions.count, partition(graph, isTaken).count);
            isTaken[kind] = false;
        }
        result.cpu.push_back(std::move(cpu[kind]));
    }
    std::ranges::stable_sort(result.cpu, std::greater(),
                             [](const CpuOperator& each) { return std::pair(each.cost, each.count); });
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

void Placement::add(const Placement& more)
{
    first = first == 0 || more.first == 0 ? first + more.first : std::min(first, more.first);
    last = std::max(last, more.last);
    onCpu += more.onCpu;
    errors += more.errors;
}

std::string Placement::text() const
{
    const std::string parts = first == 0      ? ""
                              : first == last ? fmt::format("P{}", first)
                                              : fmt::format("P{}–P{}", first, last);
    const std::string cpu = onCpu == 0 ? "" : onCpu == 1 ? "CPU" : fmt::format("{} CPU", onCpu);
    const std::string where = parts + (parts.empty() || cpu.empty() ? "" : " + ") + cpu;
    return errors == 0 ? where
                       : where + (where.empty() ? "" : ", ") + (errors == 1 ? "error" : counted(errors, "error"));
}

std::string CheckResult::summary() const
{
    std::size_t count = 0;
    for (const CpuOperator& each : cpu)
        count += each.count;
    return partitions ? fmt::format("{}, {} on the CPU", counted(*partitions, "partition"),
                                    count > 0 ? counted(count, "call") : "nothing")
                      : "";
}

CheckResult check(const Program& program, const CheckOptions& options, const Progress& progress)
{
    const std::optional<Backend> backend = backendFor(options);
    std::vector<NodeId> order;
    appendInOrder(program, GraphId::Top, order);
    const bool isBuilt = program.source->format == "pte" || std::ranges::any_of(order, [&](NodeId id) {
                             return isDelegate(program.node(id).operatorName());
                         });
    const EdgeGraph edge = lowerToEdge(program, backend && !isBuilt ? &*backend : nullptr, progress);

    CheckResult result{.subject = std::string(options.target->title)};
    if (isBuilt) {
        result.subject = "As it was built";
        result.caveat = "This is no prediction, and the partitions are those of every backend.";
    } else {
        result.subject += backend ? " in ExecuTorch " + backend->version() : "";
        result.caveat = options.target->caveat;
    }
    const Inspection inspection{program, options, backend ? &*backend : nullptr, order, edge, result, isBuilt};
    result.placements.resize(program.nodes.size());
    if (backend)
        place(inspection, result);
    for (const Rule& rule : allRules()) {
        if (!rule.appliesTo(*options.target))
            continue;
        for (Finding& finding : rule.run(inspection)) {
            finding.rule = rule.name;
            result.placements[indexOf(finding.node)].errors += finding.severity == Severity::Error ? 1 : 0;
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
