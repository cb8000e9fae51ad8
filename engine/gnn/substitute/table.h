#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace passlens {

class OpaqueCall;
class Tensor;

/// One opaque operator, and what replaces it.
struct Substitution {
    std::string_view option; ///< of substitute-ops, which turns this entry off
    std::string_view operatorName; ///< as Node::operatorName() gives it

    std::string_view problem; ///< why the original has no fixed shape; continues the site's name
    std::string_view remedy; ///< what the replacement does instead; continues "Its replacement"
    std::vector<Tensor> (*replace)(OpaqueCall&);
};

std::span<const Substitution> substitutions();

/// A function that the Python package swaps during an export.
struct Site {
    std::string_view name;
    std::string_view effect; ///< the option of its substitution, or else some words in brackets
    const Substitution* substitution; ///< null if it leaves no opaque node
};

std::vector<Site> pythonSites();

} // namespace passlens
