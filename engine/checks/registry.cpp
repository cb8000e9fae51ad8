#include "engine/checks/rule.h"

#include "engine/support/registered.h"

namespace passlens {

const std::vector<Rule>& allRules()
{
    static const std::vector<Rule> rules = {
        PASSLENS_REGISTERED(Rule, wrongChipsetRule), //
        PASSLENS_REGISTERED(Rule, unknownOperatorRule), //
        PASSLENS_REGISTERED(Rule, cpuFallbackRule), //
        PASSLENS_REGISTERED(Rule, missingKernelRule), //
        PASSLENS_REGISTERED(Rule, approximateRule), //
        PASSLENS_REGISTERED(Rule, quantizeNonFloatRule), //
        PASSLENS_REGISTERED(Rule, rankRule), //
        PASSLENS_REGISTERED(Rule, float64Rule), //
        PASSLENS_REGISTERED(Rule, floatArangeRule), //
        PASSLENS_REGISTERED(Rule, arangeStepRule), //
        PASSLENS_REGISTERED(Rule, dataDependentShapeRule), //
        PASSLENS_REGISTERED(Rule, unboundedSizeRule), //
        PASSLENS_REGISTERED(Rule, nonAtenRule), //
        PASSLENS_REGISTERED(Rule, noTypesRule), //
    };
    return rules;
}

} // namespace passlens
