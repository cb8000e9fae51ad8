#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace passlens {

/// What a model can be checked against.
struct Target {
    std::string_view name; ///< "enn"
    std::string_view title; ///< "Samsung ENN"
    /// The releases of ExecuTorch for which there is a table NAME-RELEASE.tsv, oldest first. The last is the default.
    /// None for a target that is no vendor's backend.
    std::vector<std::string_view> releases;
    std::string_view caveat; ///< what a clean result does not promise

    /// The one of `releases` that `version`, such as "1.5.1", belongs to, or the default. Throws Error if there is
    /// none.
    std::string_view releaseFor(std::string_view version) const;
};

/// The first two numbers of "1.10.2", by which releases are compared.
std::pair<int, int> versionOf(std::string_view text);

std::span<const Target> allTargets();
/// In any case. Throws Error, listing the targets that there are.
const Target& targetNamed(std::string_view name);

} // namespace passlens
