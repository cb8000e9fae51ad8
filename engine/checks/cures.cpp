#include "engine/checks/cures.h"

#include "engine/passes/fallbacks/respelling.h"
#include "engine/passes/pipeline.h"
#include "engine/support/text.h"

namespace passlens {
namespace {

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

std::string remedyBy(const Pass& pass)
{
    const std::string_view text = pass.description;
    return fmt::format("Run the pass {}, which {}{}", pass.name, lowerCase(text.substr(0, 1)), text.substr(1));
}

bool readsParametrization(const CallSite& call)
{
    bool reads = call.isParametrization();
    call.node().forEachInput([&](NodeId input) { reads |= call.at(input).isParametrization(); });
    return reads;
}

} // namespace

std::string pipelineFor(std::string_view backend)
{
    const std::string id = lowerCase(backend);
    return id.starts_with("xnnpack") ? "for-xnnpack" : id.starts_with("enn") ? "for-enn" : "";
}

std::map<NodeId, Cure> curesIn(const Program& model, std::string_view backend)
{
    const std::vector<const Pass*> passes = passesThatHelp(backend);
    const PassOptions defaults;
    Surroundings surroundings(model);
    std::map<NodeId, Cure> cures;
    for (const NodeId id : model.executionOrder()) {
        if (!model.node(id).isCall())
            continue;
        const CallSite call(surroundings, defaults, id);
        if (readsParametrization(call)) {
            cures[id].remedy = fmt::format("The weight is computed in each run, and backends need a stored one. {}.",
                                           parametrizationRemedy);
            continue;
        }
        for (const Pass* pass : passes) {
            const std::optional<Respelling> respelling = respellingBy(*pass, call);
            if (!respelling)
                continue;
            const Cure cure{pass->name, remedyBy(*pass), respelling->remainder};
            cures[id] = cure;
            // A call that others read too stays. One with several results goes once each of its readers is rewritten.
            for (const NodeId absorbed : respelling->absorbed) {
                if (model.node(absorbed).value->hasItems() || surroundings.readers(absorbed).size() == 1)
                    cures.try_emplace(absorbed, cure);
            }
            break;
        }
    }
    return cures;
}

} // namespace passlens
