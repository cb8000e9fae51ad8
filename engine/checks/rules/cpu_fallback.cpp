// One finding for each source line that has calls on the CPU, however many calls and layers that is.

#include "engine/checks/cures.h"
#include "engine/checks/rule.h"
#include "engine/graph/quantization.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <numeric>

namespace passlens {
namespace {

struct FallbackLine {
    std::vector<const Verdict*> calls; ///< the slowest first
    double milliseconds = 0;
    double operations = 0; ///< an estimate
};

/// What the backend takes is on the CPU only with its branch. Sizes and assertions are nobody's choice. A kernel of a
/// library is there to be used, and a call that was fused away does no harm unless it split the graph first.
bool isWorthTelling(const Verdict& verdict, const Inspection& inspection)
{
    const std::string& name = verdict.operatorName;
    if (verdict.isAccepted || isFree(name) || name.starts_with("higher_order.auto_functionalized")
        || (!verdict.isKnown && inspection.result.delegation.basis == Delegation::Basis::Predicted))
        return false;
    if (const Kernel kernel = kernelOf(name);
        !inspection.options.target && (kernel == Kernel::Llm || kernel == Kernel::Torchao || kernel == Kernel::CortexM))
        return false;
    const auto cpu = std::ranges::find(inspection.result.cpu, name, &CpuOperator::name);
    return !inspection.isGone(name) || (cpu != inspection.result.cpu.end() && cpu->saving.most() > 0);
}

/// Calls without a source line are grouped by their operator.
std::vector<FallbackLine> linesWithFallbacks(const Inspection& inspection, std::vector<std::size_t>& lineOf)
{
    std::vector<FallbackLine> lines;
    std::map<std::pair<std::string, bool>, std::size_t> places;
    std::map<const std::string*, std::string> byTrace;
    const std::vector<double>& times = inspection.evidence.effort.milliseconds;
    const std::vector<double>& work = inspection.evidence.effort.operations;
    const auto timeOf = [&](const Verdict* call) {
        return indexOf(call->node) < times.size() ? times[indexOf(call->node)] : 0;
    };
    for (const Verdict& verdict : inspection.verdicts()) {
        lineOf.push_back(noGroup);
        if (!isWorthTelling(verdict, inspection))
            continue;
        const Origin& origin = inspection.program.node(verdict.node).origin;
        const auto [key, isNewTrace] = byTrace.try_emplace(origin.stackTrace.get());
        if (const std::optional<SourceLine> line = isNewTrace ? origin.sourceLine() : std::nullopt)
            key->second = fmt::format("{}:{}", line->file, line->line);
        const auto [place, isNew] = places.try_emplace(
            {key->second.empty() ? verdict.operatorName : key->second, verdict.isFatal}, lines.size());
        FallbackLine& line = isNew ? lines.emplace_back() : lines[place->second];
        if (line.calls.empty() || line.calls.back()->node != verdict.node) {
            line.milliseconds += timeOf(&verdict);
            line.operations += indexOf(verdict.node) < work.size() ? work[indexOf(verdict.node)] : 0;
        }
        line.calls.push_back(&verdict);
        lineOf.back() = verdict.isNested ? noGroup : place->second;
    }
    for (FallbackLine& line : lines)
        std::ranges::stable_sort(line.calls, std::greater(), timeOf);
    return lines;
}

std::string_view reasonOf(const Verdict& call)
{
    return call.operatorName.starts_with("higher_order.")
               ? std::string_view("the partitioner does not look inside a branch or a loop")
               : call.reason;
}

/// "gt, log1p and where run on the CPU: the partitioner has no config for these operators."
std::string sentenceFor(const std::vector<std::string>& operators, const Verdict& first, Delegation::Basis basis)
{
    std::string reason(reasonOf(first));
    const bool isOne = operators.size() == 1;
    if (first.isFatal)
        return fmt::format("{} stop{} the lowering with an exception. {}", listed(operators), isOne ? "s" : "", reason);
    for (const auto& [one, several] :
         {std::pair<std::string_view, std::string_view>("this operator", "these operators"),
          {"take it.", "take them."}}) {
        if (!isOne && reason.ends_with(one))
            reason.replace(reason.size() - one.size(), one.size(), several);
    }
    const std::string why = !reason.empty()                        ? ": " + reason
                            : basis == Delegation::Basis::Recorded ? ", and the partitioner gave no reason"
                                                                   : "";
    return fmt::format("{} run{} on the CPU{}{}", listed(operators), isOne ? "s" : "", why,
                       why.ends_with('.') ? "" : ".");
}

std::string causeOf(const FallbackLine& line, Delegation::Basis basis)
{
    constexpr std::size_t mostReasons = 3;
    std::vector<std::pair<const Verdict*, std::vector<std::string>>> reasons; // with their operators
    std::vector<std::string> others;
    for (const Verdict* call : line.calls) {
        auto same = std::ranges::find(reasons, reasonOf(*call), [](const auto& each) { return reasonOf(*each.first); });
        if (same == reasons.end() && reasons.size() < mostReasons)
            same = reasons.insert(same, {call, {}});
        std::vector<std::string>& operators = same == reasons.end() ? others : same->second;
        if (const std::string stem = elided(outOfPlaceStem(call->operatorName), 60);
            std::ranges::count(operators, stem) == 0)
            operators.push_back(stem);
    }
    return joined(reasons, " ", [&](const auto& each) { return sentenceFor(each.second, *each.first, basis); })
           + (others.empty() ? "" : fmt::format(" There are further reasons, for {}.", listed(others)));
}

std::string savingText(const Saving& saving)
{
    if (saving.most() == 0)
        return {};
    if (saving.alone == saving.most())
        return fmt::format(" With this line delegated, there would be {} fewer.", counted(saving.alone, "partition"));
    return fmt::format(" With this line and {} delegated, there would be {} fewer.",
                       counted(saving.partners.size(), "other"), counted(saving.jointly, "partition"));
}

/// Without times, a line counts for its share of the partitions or of the estimated work, whichever is larger.
std::optional<Finding::Cost> costOf(const FallbackLine& line, const Saving& saving, double allWork,
                                    const Inspection& inspection)
{
    const Evidence& evidence = inspection.evidence;
    if (evidence.milliseconds() > 0)
        return Finding::Cost{Metric::Unit::Milliseconds, line.milliseconds, evidence.milliseconds()};
    // Lines that only save together share what they save.
    const double saved =
        std::max<double>(saving.alone, static_cast<double>(saving.jointly) / (saving.partners.size() + 1));
    const double share = std::max(saved / std::max<double>(inspection.result.delegation.partitions.size(), 1),
                                  line.operations / std::max(allWork, 1.0));
    return share > 0 || allWork > 0 ? std::optional(Finding::Cost{Metric::Unit::Count, share, 1}) : std::nullopt;
}

/// An NPU takes only integers, so it leaves the conversions around its partitions. No line of the user's asks for them.
bool onlyConverts(const FallbackLine& line, const Inspection& inspection)
{
    return line.milliseconds <= 0.05 * inspection.evidence.milliseconds()
           && !inspection.result.delegation.partitions.empty()
           && std::ranges::all_of(line.calls, [&](const Verdict* call) {
                  const Node& node = inspection.program.node(call->node);
                  return (isQuantize(node) || isDequantize(node)) && call->readsInput && !call->isFatal
                         && !node.origin.sourceLine();
              });
}

/// The operators as the user wrote them.
std::string titleOf(const FallbackLine& line, const Inspection& inspection)
{
    std::vector<std::string> names;
    for (const Verdict* call : line.calls) {
        const Node* own = inspection.evidence.modelNode(call->node);
        const std::string name = elided(
            outOfPlaceStem((own && own->isCall() ? *own : inspection.program.node(call->node)).operatorName()), 60);
        if (std::ranges::count(names, name) == 0)
            names.push_back(name);
    }
    return listed(names, 3);
}

} // namespace

std::vector<Finding> findCpuFallback(const Inspection& inspection)
{
    if (!inspection.hasPartitioner() || (!inspection.options.target && wasNeverPartitioned(inspection)))
        return {};
    const Delegation& delegation = inspection.result.delegation;
    std::vector<std::size_t> lineOf;
    const std::vector<FallbackLine> lines = linesWithFallbacks(inspection, lineOf);
    const std::vector<Saving> savings = savingsOf(delegation.verdicts, std::move(lineOf), lines.size());
    const std::vector<double>& work = inspection.evidence.effort.operations;
    const double allWork = std::accumulate(work.begin(), work.end(), 0.0);
    std::vector<Finding> findings;
    for (const FallbackLine& line : lines) {
        const Saving& saving = savings[findings.size()];
        std::vector<const Verdict*> inOrder = line.calls;
        std::ranges::sort(inOrder);
        Finding& finding =
            findings.emplace_back(Finding{.severity = line.calls.front()->isFatal ? Severity::Error : Severity::Warning,
                                          .node = inOrder.front()->node,
                                          .message = causeOf(line, delegation.basis) + savingText(saving),
                                          .title = titleOf(line, inspection)});
        for (const Verdict* call : inOrder) {
            if (call->node != (finding.moreNodes.empty() ? finding.node : finding.moreNodes.back()))
                finding.moreNodes.push_back(call->node);
        }
        finding.cost = costOf(line, saving, allWork, inspection);
        adviseOnFallbacks(line.calls, inspection.result, finding);
        if (onlyConverts(line, inspection)) {
            finding.severity = Severity::Note;
            finding.message = fmt::format(
                "{} runs on the CPU, where values enter or leave the quantized part of the model.", finding.title);
            finding.remedy = "If the app can pass and take integers, ExecuTorch's passes QuantizeInputs and "
                             "QuantizeOutputs remove those calls at the inputs and outputs.";
        }
    }
    return findings;
}

} // namespace passlens
