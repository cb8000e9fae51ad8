#include "engine/passes/pass.h"

#include "engine/support/error.h"
#include "engine/support/registered.h"

#include <algorithm>

namespace passlens {

static std::vector<Pass>& registeredPasses()
{
    static std::vector<Pass> passes = {
        PASSLENS_REGISTERED(Pass, replaceArangeArgsPass),
        PASSLENS_REGISTERED(Pass, eliminateDeadCodePass),
        PASSLENS_REGISTERED(Pass, inlineNoGradPass),
        PASSLENS_REGISTERED(Pass, substituteOpsPass),
        PASSLENS_REGISTERED(Pass, guardPaddingPass),
        PASSLENS_REGISTERED(Pass, replaceScatterReducePass),
        {.name = "static-shapes",
         .description = "Turns a graph network that was exported under passlens.substitutions() into ATen operators "
                        "with fixed shapes.",
         .stages = {"inline-no-grad", "substitute-ops", "guard-padding", "replace-scatter-reduce",
                    "eliminate-dead-code"}},
    };
    return passes;
}

const std::vector<Pass>& allPasses()
{
    return registeredPasses();
}

void addPass(Pass pass)
{
    const auto isKnown = [](const std::string& name) { return std::ranges::count(allPasses(), name, &Pass::name) > 0; };
    if (isKnown(pass.name))
        throw Error("there is a pass '{}' already", pass.name);
    if (const auto unknown = std::ranges::find_if_not(pass.stages, isKnown); unknown != pass.stages.end())
        throw Error("{} runs '{}', and there is no such pass yet", pass.name, *unknown);
    registeredPasses().push_back(std::move(pass));
}

} // namespace passlens
