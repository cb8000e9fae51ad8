#include "engine/checks/pass_offers.h"

#include "engine/graph/print.h"
#include "engine/passes/fallbacks/respelling.h"
#include "engine/passes/pipeline.h"
#include "engine/support/text.h"

#include <algorithm>
#include <set>

namespace passlens {
namespace {

struct Offer {
    std::string pass; ///< that matches the call. Empty where no pass can help, since the cure needs weights.
    std::string remedy; ///< in that case
    /// An operator of the call's decomposition that this does not cure, as Verdict::operatorName spells it.
    std::string remainder;
    std::string formula;
    std::string cure; ///< that goes with the remedy
};

/// Where a backend has no pipeline, only taking a call away is sure to help.
std::vector<const Pass*> passesThatHelp(std::string_view backend)
{
    if (const std::string pipeline = pipelineFor(backend); !pipeline.empty())
        return Pipeline{{pipeline, "narrow-float64"}}.expanded();
    return Pipeline{{"remove-expand", "remove-no-ops", "narrow-float64"}}.expanded();
}

std::optional<Respelling> respellingBy(const Pass& pass, const CallSite& call)
{
    try {
        return pass.match(call);
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool readsParametrization(const CallSite& call)
{
    bool reads = call.isParametrization();
    call.node().forEachInput([&](NodeId input) { reads |= call.at(input).isParametrization(); });
    return reads;
}

/// Words each kind of call once, since that takes time in proportion to the model.
class Formulas {
public:
    explicit Formulas(const Program& model)
        : m_model(model)
    {
    }

    std::string of(const CallSite& call, const Respelling& respelling)
    {
        constexpr std::size_t mostKinds = 50;
        constexpr std::size_t longest = 200;
        if (!respelling.isForPeople || call.isInPlace() || call.node().arguments.front().isKeyword)
            return {};
        std::string written = std::string(call.operatorWord()) + "(x";
        for (const NamedArgument& each : std::span(call.node().arguments).subspan(1))
            written += ", " + (each.isKeyword ? each.name + "=" : "") + printArgument(m_model, each.value, "");
        const std::string kind = written + call.tensor().value().text();
        if (!m_known.contains(kind) && m_known.size() < mostKinds) {
            const std::string code = codeOf(call, respelling);
            m_known[kind] = code.empty() || code.size() > longest
                                ? ""
                                : fmt::format("You can write y = {}) as `{}`.", elided(written, 80), code);
        }
        return m_known.contains(kind) ? m_known[kind] : "";
    }

private:
    const Program& m_model;
    std::map<std::string, std::string> m_known;
};

/// It does not know which nodes the backend refuses, so look up only those.
std::map<NodeId, Offer> offersIn(const Program& model, std::string_view backend)
{
    const std::vector<const Pass*> passes = passesThatHelp(backend);
    const PassOptions defaults;
    Surroundings surroundings(model);
    Formulas formulas(model);
    std::map<NodeId, Offer> offers;
    for (const NodeId id : model.executionOrder()) {
        if (!model.node(id).isCall())
            continue;
        const CallSite call(surroundings, defaults, id);
        if (readsParametrization(call)) {
            offers[id] = {.remedy = "The weight is computed in each run, and backends need a stored one.",
                          .cure = "store-weights"};
            continue;
        }
        for (const Pass* pass : passes) {
            const std::optional<Respelling> respelling = respellingBy(*pass, call);
            if (!respelling)
                continue;
            const Offer offer{pass->name, {}, respelling->remainder, formulas.of(call, *respelling)};
            offers[id] = offer;
            // A call that others read too stays. One with several results goes once each of its readers is rewritten.
            for (const NodeId absorbed : respelling->absorbed) {
                if (model.node(absorbed).value->hasItems() || surroundings.readers(absorbed).size() == 1)
                    offers.try_emplace(absorbed, offer);
            }
            break;
        }
    }
    return offers;
}

void offerPipeline(Delegation& delegation, const std::string& pipeline)
{
    const std::vector<const Pass*> stages = Pipeline{{pipeline}}.expanded();
    std::set<std::string_view> passes;
    for (const Verdict& verdict : delegation.verdicts) {
        if (std::ranges::count(stages, verdict.curePass, &Pass::name) > 0) {
            passes.insert(verdict.curePass);
            ++delegation.curedCalls;
        }
    }
    if (passes.size() > 1)
        delegation.curePipeline = pipeline;
}

} // namespace

std::string pipelineFor(std::string_view backend)
{
    const std::string id = lowerCase(backend);
    return id.starts_with("xnnpack") ? "for-xnnpack" : id.starts_with("enn") ? "for-enn" : "";
}

void offerPasses(Delegation& delegation, const Program& model, const std::vector<std::optional<NodeId>>& modelNodes)
{
    const auto isRefused = [](const Verdict& each) { return !each.isAccepted && each.operatorName != "getitem"; };
    if (std::ranges::none_of(delegation.verdicts, isRefused))
        return;
    const std::map<NodeId, Offer> offers = offersIn(model, delegation.backend);
    for (Verdict& verdict : delegation.verdicts) {
        const std::optional<NodeId> node = modelNodes.empty() ? verdict.node : modelNodes[indexOf(verdict.node)];
        if (const auto offer = node && isRefused(verdict) ? offers.find(*node) : offers.end();
            offer != offers.end() && offer->second.remainder != verdict.operatorName) {
            verdict.remedy = offer->second.remedy;
            verdict.cure = offer->second.cure;
            verdict.curePass = offer->second.pass;
            verdict.formula = offer->second.formula;
        }
    }
    if (const std::string pipeline = pipelineFor(delegation.backend); !pipeline.empty())
        offerPipeline(delegation, pipeline);
}

} // namespace passlens
