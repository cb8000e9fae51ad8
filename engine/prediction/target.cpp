#include "engine/prediction/target.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {

std::pair<int, int> versionOf(std::string_view text)
{
    const std::vector<std::string_view> parts = split(text, '.');
    return {numberIn<int>(parts[0]).value_or(0), parts.size() > 1 ? numberIn<int>(parts[1]).value_or(0) : 0};
}

std::string_view Target::releaseFor(std::string_view version) const
{
    const auto found =
        version.empty() ? releases.end() - 1 : std::ranges::find(releases, versionOf(version), versionOf);
    if (found == releases.end())
        throw Error("there is no table for {} in ExecuTorch {}, only for {}", title, version, joined(releases));
    return *found;
}

std::span<const Target> allTargets()
{
    static const Target targets[] = {
        {"enn", "Samsung ENN", {"1.4", "1.5", "1.6"}, "Samsung's closed compiler may still refuse more."},
        {"qnn",
         "Qualcomm QNN",
         {"1.5", "1.6"},
         "This is the best case: Qualcomm's closed SDK judges each node, and may refuse more."},
        {"static", "Static shapes", {}, "A particular accelerator may still refuse more."},
    };
    return targets;
}

const Target& targetNamed(std::string_view name)
{
    const std::span<const Target> targets = allTargets();
    const auto found = std::ranges::find(targets, lowerCase(name), &Target::name);
    if (found == targets.end())
        throw Error("there is no target {}. The targets are {}", name,
                    joined(targets, ", ", [](const Target& target) { return target.name; }));
    return *found;
}

} // namespace passlens
