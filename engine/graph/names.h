#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace passlens {

/// Hands out the node names of one graph as torch.fx does, so that our graphs print like PyTorch's.
/// A name is never given twice, even after its node is erased.
class Names {
public:
    /// `wanted` if it is free, otherwise with the next number: "add", "add_1".
    std::string claim(std::string_view wanted);
    /// Notes a name that a node has already.
    void reserve(std::string_view name);
    /// A name for a call of `target`: "arange_start_step" for "torch.ops.aten.arange.start_step".
    std::string claimFor(std::string_view target);

private:
    /// The names "add", "add_1" and "add_2" are the numbers 0, 1 and 2 of one family.
    struct Family {
        std::vector<std::uint64_t> numbers; ///< sorted
        std::uint64_t last = 0;

        bool take(std::uint64_t number);
    };

    std::unordered_map<std::string, Family> m_families;
};

} // namespace passlens
