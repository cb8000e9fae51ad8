#include "engine/checks/rule.h"
#include "engine/formats/pte/pte.h"

#include <fmt/core.h>

#include <set>

namespace passlens {
namespace {

std::vector<Finding> findWrongChipsets(const Inspection& inspection)
{
    const auto* built = dynamic_cast<const pte::Source*>(inspection.program.source.get());
    const CheckOptions& options = inspection.options;
    if (!built || !inspection.backend)
        return {};
    const std::string chosen = options.chipset.empty() ? std::string(options.target->title) : options.chipset;
    std::vector<Finding> findings;
    std::set<std::string> reported;
    bool hasVendor = false;
    for (const pte::DelegateCall& call : built->delegateCalls) {
        const pte::Delegate& delegate = built->delegate(call);
        if (delegate.target.empty() || !inspection.program.find(call.node))
            continue;
        hasVendor = true;
        const bool fits =
            delegate.target == options.target->name
            && (options.chipset.empty() || delegate.chipset.empty() || delegate.chipset == options.chipset);
        const std::string actual =
            delegate.chipset.empty() ? std::string(targetNamed(delegate.target).title) : delegate.chipset;
        if (!fits && reported.insert(actual).second)
            findings.push_back(
                {.severity = Severity::Error,
                 .node = call.node,
                 .message = fmt::format("This program was built for {}, and the target is {}.", actual, chosen),
                 .remedy = fmt::format("Lower the model again with a compile spec for {}.", chosen)});
    }
    if (!hasVendor)
        findings.push_back(
            {.node = inspection.order.front(),
             .message = fmt::format("Nothing in this method was built for {}.", chosen),
             .remedy = fmt::format("Lower the model with the partitioner of {}.", options.target->title)});
    return findings;
}

} // namespace

Rule wrongChipsetRule()
{
    return {"wrong-chipset", {}, findWrongChipsets};
}

} // namespace passlens
