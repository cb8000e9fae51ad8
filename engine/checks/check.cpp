#include "engine/checks/check.h"

#include "engine/checks/cures.h"
#include "engine/checks/real_verdicts.h"
#include "engine/checks/rule.h"
#include "engine/graph/costs.h"
#include "engine/graph/history.h"
#include "engine/passes/pipeline.h"
#include "engine/prediction/prediction.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <map>
#include <set>

namespace passlens {
namespace {

void offerPipeline(Delegation& delegation, const std::string& pipeline)
{
    const std::vector<const Pass*> stages = Pipeline{{pipeline}}.expanded();
    std::set<std::string_view> passes;
    for (const Verdict& verdict : delegation.verdicts) {
        if (std::ranges::count(stages, verdict.remedyPass, &Pass::name) > 0) {
            passes.insert(verdict.remedyPass);
            ++delegation.curedCalls;
        }
    }
    if (passes.size() > 1)
        delegation.curePipeline = pipeline;
}

/// `modelNodes` leads from the verdicts' nodes to those of `model`. It is empty if they are the same.
void offerCures(Delegation& delegation, const Program& model, std::string_view backend,
                const std::vector<std::optional<NodeId>>& modelNodes = {})
{
    const auto isRefused = [](const Verdict& each) { return !each.isAccepted && each.operatorName != "getitem"; };
    if (backend.empty() || std::ranges::none_of(delegation.verdicts, isRefused))
        return;
    const std::map<NodeId, Cure> cures = curesIn(model, backend);
    for (Verdict& verdict : delegation.verdicts) {
        const std::optional<NodeId> node = modelNodes.empty() ? verdict.node : modelNodes[indexOf(verdict.node)];
        if (const auto cure = node && isRefused(verdict) ? cures.find(*node) : cures.end();
            cure != cures.end() && cure->second.remainder != verdict.operatorName) {
            verdict.remedy = cure->second.remedy;
            if (!modelNodes.empty() && !cure->second.pass.empty())
                verdict.remedy +=
                    fmt::format(" In your script: program = passlens.run(program, [\"{}\"])", cure->second.pass);
            verdict.remedyPass = cure->second.pass;
            verdict.readsInput = true; // the cure is the better advice
        }
    }
    if (const std::string pipeline = pipelineFor(backend); !pipeline.empty())
        offerPipeline(delegation, pipeline);
}

/// The timeline's measurements and estimates, for the nodes of one of its programs.
Effort effortIn(const Timeline& timeline, const Program& program)
{
    Effort effort;
    const std::vector<std::optional<NodeId>> standIns = counterparts(timeline, program);
    const auto add = [&](std::vector<double>& sums, std::optional<NodeId> node, double value) {
        sums.resize(standIns.size());
        if (node && standIns[indexOf(*node)])
            sums[indexOf(*standIns[indexOf(*node)])] += value;
    };
    if (timeline.costs && timeline.costs->time) {
        for (const TimeCosts::Instruction& each : timeline.costs->time->instructions) {
            if (!each.isDelegate)
                add(effort.milliseconds, each.payer.node ? each.payer.node : each.payer.owner, each.time.mean);
        }
    }
    if (const auto work = std::ranges::find(timeline.metrics, estimatedWork, &Metric::name);
        work != timeline.metrics.end()) {
        for (const auto& [node, value] : work->values)
            add(effort.operations, node, value);
    }
    return effort;
}

Delegation predictionFor(const Program& program, const CheckOptions& options, const Progress& progress)
{
    const Target& target = options.target ? *options.target : targetNamed("static");
    Delegation delegation = predictedDelegation(program, target, options.release, progress);
    delegation.hasPartitioner = !target.releases.empty();
    if (delegation.hasPartitioner)
        offerCures(delegation, program, target.name);
    return delegation;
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

std::size_t CheckResult::cpuCalls() const
{
    std::size_t count = 0;
    for (const CpuOperator& each : cpu)
        count += each.count;
    return count;
}

std::string CheckResult::summary() const
{
    return delegation.hasPartitioner && !delegation.verdicts.empty()
               ? fmt::format("{}, {} on the CPU", counted(delegation.partitions.size(), "partition"),
                             cpu.empty() ? "nothing" : counted(cpuCalls(), "call"))
               : "";
}

CheckResult check(const Program& program, const CheckOptions& options, const Progress& progress)
{
    std::optional<Delegation> built = builtDelegation(program);
    return report(program, built ? std::move(*built) : predictionFor(program, options, progress), options);
}

CheckResult check(const Timeline& timeline, const CheckOptions& options, const Progress& progress)
{
    const Program program = loweredProgram(timeline);
    std::optional<Delegation> real = realDelegation(timeline, program);
    if (!real && !options.target && timeline.modelPass) // the last stage is in the middle of a lowering
        return check(timeline.model(), options, progress);
    if (!real || (options.target && real->partitions.empty() && !program.source->holdsInstructions))
        return report(program, predictionFor(program, options, progress), options, effortIn(timeline, program));
    if (timeline.loweredPass && !real->partitions.empty()) {
        const Program model = timeline.model();
        const std::vector<std::optional<NodeId>> modelNodes = counterparts(timeline, model);
        markConstantCalls(*real, model, modelNodes);
        offerCures(*real, model, real->partitions.front().backend, modelNodes);
    }
    return report(program, std::move(*real), options, effortIn(timeline, program));
}

CheckResult report(Program checked, Delegation delegation, const CheckOptions& options, const Effort& effort)
{
    if (options.target)
        delegation.hasPartitioner = !options.target->releases.empty();
    CheckResult result{.delegation = std::move(delegation), .program = std::move(checked)};
    const Program& program = result.program;
    if (result.delegation.hasPartitioner)
        result.cpu = rankedCpuOperators(result.delegation, effort);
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
