#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace passlens {

class OpaqueCall;
class Tensor;

/// One opaque operator: the Python sites that yield it, and what replaces it.
struct Substitution {
    std::string_view option; ///< of substitute-ops, which turns this entry off
    std::string_view operatorName; ///< as Node::operatorName() gives it
    std::vector<std::string_view> sites; ///< dotted names, as the Python package has them
    std::string_view problem; ///< why the original has no fixed shape; continues the site's name
    std::string_view remedy; ///< what the replacement does instead; continues "Its replacement"
    std::vector<Tensor> (*replace)(OpaqueCall&);
};

std::span<const Substitution> substitutions();

/// A site that the Python package deals with alone, leaving no opaque node of its own.
struct PythonSite {
    std::string_view site;
    std::string_view effect;
};

std::span<const PythonSite> pythonSites();

} // namespace passlens
