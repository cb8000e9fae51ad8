#include "engine/checks/rule.h"

/// Declares a function of rules/, and stands for it.
#define FINDER(name)                                                                                                   \
    [](const Inspection& inspection) {                                                                                 \
        extern std::vector<Finding> name(const Inspection&);                                                           \
        return name(inspection);                                                                                       \
    }

namespace passlens {

const std::vector<Rule>& allRules()
{
    static const std::vector<Rule> rules = {
        {"wrong-chipset", {"enn", "qnn"}, FINDER(findWrongChipsets)},
        {"unknown-operator", {}, FINDER(findUnknownOperators)},
        {"cpu-fallback", {}, FINDER(findFallbacks)},
        {"not-delegated", {}, FINDER(findMissingDelegates)},
        {"training-mode", {}, FINDER(findTrainingMode)},
        {"while-loop", {}, FINDER(findWhileLoops)},
        {"missing-kernel", {}, FINDER(findMissingKernels)},
        {"approximate", {}, FINDER(findApproximations)},
        {"quantize-non-float", {}, FINDER(findQuantizedIntegers)},
        {"rank", {"qnn"}, FINDER(findHighRanks)},
        {"float64", {"qnn"}, FINDER(findDoubles)},
        {"float-arange", {"qnn"}, FINDER(findFloatAranges)},
        {"arange-step", {"qnn"}, FINDER(findIntegerSteps)},
        {"data-dependent-shape", {"static"}, FINDER(findDataDependentShapes)},
        {"unbounded-size", {"static"}, FINDER(findUnboundedSizes)},
        {"non-aten", {"static"}, FINDER(findForeignOperators)},
        {"no-types", {}, FINDER(findMissingTypes)},
    };
    return rules;
}

} // namespace passlens
