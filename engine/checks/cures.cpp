#include "engine/checks/cures.h"

#include "engine/checks/pass_offers.h"
#include "engine/graph/quantization.h"
#include "engine/passes/pipeline.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

void addOnce(std::vector<std::string>& items, std::string_view item)
{
    if (!item.empty() && std::ranges::count(items, item) == 0)
        items.emplace_back(item);
}

/// What the source of the verdicts knows, with the operators that it is for where the line has several.
std::string adviceByOperator(std::span<const Verdict* const> calls)
{
    constexpr std::size_t most = 3;
    std::vector<std::string> all;
    std::vector<std::pair<std::string, std::vector<std::string>>> advice;
    for (const Verdict* call : calls) {
        addOnce(all, outOfPlaceStem(call->operatorName));
        const std::string text = !call->curePass.empty() ? ""
                                 : call->remedy.empty()  ? controlFlowAdvice(call->operatorName)
                                                         : call->remedy;
        auto same = std::ranges::find(advice, text, [](const auto& each) { return each.first; });
        if (same == advice.end() && !text.empty() && advice.size() < most)
            same = advice.insert(same, {text, {}});
        if (same != advice.end())
            addOnce(same->second, outOfPlaceStem(call->operatorName));
    }
    return joined(advice, " ", [&](const auto& each) {
        return each.second.size() == all.size() ? each.first
                                                : fmt::format("For {}: {}", listed(each.second), each.first);
    });
}

void advisePasses(std::span<const Verdict* const> calls, const Delegation& delegation, Finding& finding)
{
    std::vector<std::string> passes;
    std::vector<std::string> left;
    std::vector<std::string> formulas;
    for (const Verdict* call : calls) {
        addOnce(formulas, formulas.size() < 2 ? call->formula : "");
        addOnce(passes, call->curePass);
        addOnce(left, call->curePass.empty() ? outOfPlaceStem(call->operatorName) : "");
    }
    const std::string_view description = passNamed(passes.front()).description;
    finding.remedy =
        fmt::format("The pass {} {}{}", passes.front(), lowerCase(description.substr(0, 1)), description.substr(1));
    // The pipeline has its passes in the order that works.
    if (const std::string pipeline = pipelineFor(delegation.backend); passes.size() > 1 && !pipeline.empty()) {
        finding.remedy = fmt::format("The passes {} rewrite these calls.", listed(passes));
        const std::vector<const Pass*> stages = Pipeline{{pipeline}}.expanded();
        std::erase_if(passes,
                      [&](const std::string& pass) { return std::ranges::count(stages, pass, &Pass::name) > 0; });
        passes.push_back(pipeline);
    }
    if (formulas.size() == 1 && std::ranges::all_of(calls, [&](const Verdict* call) {
            return call->curePass.empty() || call->formula == formulas[0];
        }))
        finding.remedy = "A pass can also do that for you.";
    if (!formulas.empty())
        finding.remedy = joined(formulas, " ") + " " + finding.remedy;
    if (!left.empty())
        finding.remedy += fmt::format(" That leaves {} on the CPU.", listed(left));
    if (const std::string more = adviceByOperator(calls); !more.empty())
        finding.remedy += " " + more;
    finding.cure = cureByPasses(std::move(passes));
}

/// Folding a dequantize would store a weight in float, and folding an expand would store every copy.
bool areWorthFolding(std::span<const Verdict* const> calls)
{
    const auto isConstant = [](const Verdict* call) {
        return !call->readsInput && !call->isNested && !call->isFatal && call->remedy.empty()
               && conversionOf(call->operatorName) == Conversion::None;
    };
    const auto isCopying = [](const Verdict* call) {
        return outOfPlaceStem(call->operatorName) == "expand_copy" || outOfPlaceStem(call->operatorName) == "repeat";
    };
    return std::ranges::all_of(calls, isConstant) && !std::ranges::all_of(calls, isCopying);
}

bool dequantizesTable(std::span<const Verdict* const> calls, const Program& program)
{
    return std::ranges::any_of(calls, [&](const Verdict* call) {
        const std::optional<NodeId> table = program.node(call->node).firstInput();
        return outOfPlaceStem(call->operatorName) == "embedding" && table && isDequantize(program.node(*table));
    });
}

} // namespace

void adviseOnFallbacks(std::span<const Verdict* const> calls, const CheckResult& result, Finding& finding)
{
    const auto any = [&](const auto& holds) { return std::ranges::any_of(calls, holds); };
    const auto hasPass = [](const Verdict* call) { return !call->curePass.empty(); };
    if (any([&](const Verdict* call) { return needsBfloat16Option(*call, result); })) {
        finding.cure = Cure{"enable-bf16"};
    } else if (const auto cured = std::ranges::find_if(calls, [](const Verdict* call) { return !call->cure.empty(); });
               cured != calls.end()) {
        finding.remedy = (*cured)->remedy;
        finding.cure = Cure{(*cured)->cure};
    } else if (areWorthFolding(calls) && !std::ranges::all_of(calls, hasPass)) {
        finding.remedy = "It depends on no input, so it can be computed once.";
        finding.cure = Cure{"fold-constants"};
    } else if (any(hasPass)) {
        advisePasses(calls, result.delegation, finding);
    } else if (dequantizesTable(calls, result.program)) {
        finding.remedy = "The whole table is dequantized in each run.";
        finding.cure = Cure{"fuse-tables"};
    } else {
        finding.remedy = adviceByOperator(calls);
    }
    if (adviceOf(finding).empty() && result.delegation.basis == Delegation::Basis::Built)
        finding.remedy =
            "This file does not say why. Record the export with `python -m passlens record` to see the reason.";
}

bool needsBfloat16Option(const Verdict& call, const CheckResult& result)
{
    const std::string_view stem = outOfPlaceStem(call.operatorName);
    const Value& value = *result.program.node(call.node).value;
    return result.delegation.backend == "XnnpackBackend" && !call.isAccepted && value.isTensor()
           && value.dtype == DType::BFloat16 && (stem == "linear" || stem == "addmm" || stem == "mm");
}

std::string controlFlowAdvice(std::string_view operatorName)
{
    if (operatorName.starts_with("higher_order.cond"))
        return "If both branches are cheap, compute both and choose with torch.where.";
    const bool isLoop = operatorName.starts_with("higher_order.map") || operatorName.starts_with("higher_order.scan")
                        || operatorName.starts_with("higher_order.while_loop");
    return isLoop ? "If the loop has a few rounds that are always the same, write it as a Python loop." : "";
}

} // namespace passlens
