#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace passlens {

/// Hands out the node names of one graph as torch.fx does, so that our graphs print like PyTorch's.
/// A name is never given twice, even after its node is erased.
class Names {
public:
    /// `wanted` if it is free, otherwise with the next number: "add", "add_1".
    std::string claim(std::string_view wanted);
    /// A name for a call of `target`: "arange_start_step" for "torch.ops.aten.arange.start_step".
    std::string claimFor(std::string_view target);

private:
    std::unordered_set<std::string> m_used;
    std::unordered_map<std::string, std::uint64_t> m_lastNumber;
};

} // namespace passlens
