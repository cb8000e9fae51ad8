#include "engine/graph/operators.h"

#include "engine/support/data_table.h"
#include "engine/support/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace passlens {

std::optional<OperatorTraits> operatorTraits(std::string_view name)
{
    static const DataTable table("operators.tsv");
    const std::span<const DataTable::Row> rows = table.rows(name);
    if (rows.empty())
        return std::nullopt;

    std::array<std::string_view, 3> columns;
    std::string_view rest = rows.front().rest;
    for (std::string_view& column : columns) { // without split(), since this runs several times for each node
        column = rest.substr(0, rest.find('\t'));
        rest.remove_prefix(std::min(column.size() + 1, rest.size()));
    }
    const std::string_view facts = columns[0];
    const auto has = [&](char flag) { return facts.find(flag) != std::string_view::npos; };
    OperatorTraits traits{
        .isInPlace = has('w'), .isImpure = has('i'), .isView = has('v'), .written = columns[1], .shared = columns[2]};
    std::from_chars(facts.data(), facts.data() + facts.size(), traits.requiredArguments);
    return traits;
}

const Argument* argumentAt(const Node& node, std::string_view key)
{
    std::size_t position = 0;
    for (; !key.empty() && key.front() >= '0' && key.front() <= '9'; key.remove_prefix(1))
        position = position * 10 + (key.front() - '0');
    if (const Argument* named = node.argument(key))
        return named;
    // A printed graph does not name its positional arguments.
    const bool isUnnamed = position < node.arguments.size() && node.arguments[position].name.empty();
    return isUnnamed ? &node.arguments[position].value : nullptr;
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
    // Each operator in these namespaces exists only for its kernel. torchao's others, such as dequantize_affine, have
    // none.
    for (const auto& [start, kernel] :
         {std::pair("llama.", Kernel::Llm), {"torchao._", Kernel::Torchao}, {"cortex_m.", Kernel::CortexM}}) {
        if (operatorName.starts_with(start))
            return kernel;
    }
    static const DataTable table("kernels.tsv");
    const std::span<const DataTable::Row> rows = table.rows(operatorName);
    const std::string_view library = rows.empty() ? "" : rows.front().rest;
    return library == "portable"    ? Kernel::Portable
           : library == "optimized" ? Kernel::Optimized
           : library == "quantized" ? Kernel::Quantized
                                    : Kernel::None;
}

std::string_view libraryName(Kernel kernel)
{
    return std::array{"",
                      "",
                      "ExecuTorch's optimized kernels",
                      "ExecuTorch's quantized kernels",
                      "ExecuTorch's kernels for language models",
                      "torchao's kernels",
                      "ExecuTorch's Cortex-M kernels",
                      ""}[indexOf(kernel)];
}

bool isKnownOperator(std::string_view name)
{
    return operatorTraits(name) || kernelOf(name) != Kernel::None;
}

} // namespace passlens
