#include "engine/passes/pass.h"

namespace passlens {

Pass replaceArangeArgsPass();
Pass eliminateDeadCodePass();

const std::vector<Pass>& allPasses()
{
    static const std::vector<Pass> passes = {
        replaceArangeArgsPass(),
        eliminateDeadCodePass(),
    };
    return passes;
}

} // namespace passlens
