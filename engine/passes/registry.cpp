#include "engine/passes/pass.h"

namespace passlens {

Pass replaceArangeArgsPass();
Pass eliminateDeadCodePass();
Pass inlineNoGradPass();
Pass substituteOpsPass();
Pass guardPaddingPass();
Pass replaceScatterReducePass();

const std::vector<Pass>& allPasses()
{
    static const std::vector<Pass> passes = {
        replaceArangeArgsPass(),
        eliminateDeadCodePass(),
        inlineNoGradPass(),
        substituteOpsPass(),
        guardPaddingPass(),
        replaceScatterReducePass(),
        {.name = "static-shapes",
         .description = "Turns a graph network that was exported under passlens.substitutions() into ATen operators "
                        "with fixed shapes.",
         .stages = {"inline-no-grad", "substitute-ops", "guard-padding", "replace-scatter-reduce",
                    "eliminate-dead-code"}},
    };
    return passes;
}

} // namespace passlens
