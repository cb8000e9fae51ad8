#pragma once

#include "engine/graph/program.h"

#include <array>

namespace passlens {

std::uint64_t hashed(std::uint64_t seed, std::uint64_t value);
std::uint64_t hashedText(std::uint64_t seed, std::string_view text);

/// What matching needs to know of one node, free of its name.
struct Fingerprint {
    static constexpr int reach = 3;

    const Node* node = nullptr;
    std::vector<std::uint32_t> inputs; ///< node ids, in order and with repeats
    std::vector<std::uint32_t> users; ///< once each
    std::uint64_t label = 0; ///< the operator and the graph. Only nodes with one label can match.
    std::uint64_t signature = 0; ///< also the constant arguments
    std::array<std::uint64_t, reach> above{}; ///< also its inputs, to a depth of one, two and three
    std::array<std::uint64_t, reach> below{}; ///< likewise its users
    std::uint64_t allBelow = 0; ///< also everything that depends on it
    std::uint64_t origin = 0; ///< as in Provenance

    /// False where PyTorch says that the two come from different nodes.
    bool mayBe(const Fingerprint& other) const { return origin == 0 || other.origin == 0 || origin == other.origin; }
};

/// By node id. `graphKeys` has the same number for graphs that correspond, and `anchorKeys`, where it is not zero,
/// the same number for nodes that are known to.
std::vector<Fingerprint> fingerprints(const Program& program, const std::vector<std::uint64_t>& graphKeys,
                                      const std::vector<std::uint64_t>& anchorKeys, bool keepsWeightNames);

} // namespace passlens
