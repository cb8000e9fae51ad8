#include "engine/checks/backend.h"

#include "engine/graph/ids.h"
#include "engine/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace passlens {

Backend::Backend(std::string_view target, std::string_view release)
    : m_table(fmt::format("{}-{}.tsv", target, release))
{
}

bool Backend::has(std::string_view operatorName, Fact fact) const
{
    constexpr std::string_view spellings[] = {"taken", "whole", "rewritten", "removed", "folded"};
    const std::span<const DataTable::Row> rows = m_table.rows(operatorName);
    return !rows.empty() && rows.front().rest.find(spellings[indexOf(fact)]) != std::string_view::npos;
}

bool Backend::accepts(std::string_view operatorName) const
{
    return has(operatorName, Fact::Taken) || has(operatorName, Fact::Rewritten);
}

std::string Backend::version() const
{
    const std::string_view word = split(m_table.comment(), ' ').at(1);
    return std::string(word.substr(0, word.size() - 1));
}

bool isDelegate(std::string_view operatorName)
{
    return operatorName.starts_with("delegate.") || operatorName.ends_with("executorch_call_delegate");
}

Kernel kernelOf(std::string_view operatorName)
{
    constexpr std::string_view builtIn[] = {
        "getitem",
        "operator.",
        "math.",
        "torch.sym_",
        "builtins.",
        "aten.sym_",
        "higher_order.",
        "delegate.",
        "memory.",
        "control.",
        "aten._assert",
        "executorch_prim.",
        "aten._local_scalar_dense.",
    };
    if (std::ranges::any_of(builtIn, [&](std::string_view start) { return operatorName.starts_with(start); }))
        return Kernel::BuiltIn;
    static const DataTable table("kernels.tsv");
    const std::span<const DataTable::Row> rows = table.rows(operatorName);
    return rows.empty() ? Kernel::None : rows.front().rest == "portable" ? Kernel::Portable : Kernel::Quantized;
}

} // namespace passlens
