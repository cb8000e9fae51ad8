#include "engine/passes/pass.h"

namespace passlens {

Pass replaceArangeArgsPass();
Pass eliminateDeadCodePass();
Pass inlineNoGradPass();
Pass substituteOpsPass();
Pass guardPaddingPass();

const std::vector<Pass>& allPasses()
{
    static const std::vector<Pass> passes = {
        replaceArangeArgsPass(),
        eliminateDeadCodePass(),
        inlineNoGradPass(),
        substituteOpsPass(),
        guardPaddingPass(),
        {.name = "static-shapes",
         .description = "Turns a graph network that was exported under passlens.substitutions() into ATen operators "
                        "with fixed shapes.",
         .stages = {"inline-no-grad", "substitute-ops", "guard-padding", "eliminate-dead-code"}},
    };
    return passes;
}

} // namespace passlens
