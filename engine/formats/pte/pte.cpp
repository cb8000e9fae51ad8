#include "engine/formats/pte/pte.h"

#include "engine/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace passlens::pte {

std::string Delegate::title() const
{
    return chipset.empty() ? backend : backend + " for " + chipset;
}

std::uint64_t Method::plannedBytes() const
{
    return std::accumulate(arenas.begin(), arenas.end(), std::uint64_t{0});
}

const Method& Source::method() const
{
    return *std::ranges::find(methods, model, &Method::name);
}

std::string sizeText(std::uint64_t bytes)
{
    for (const auto& [shift, unit] : {std::pair(30, "GiB"), {20, "MiB"}, {10, "KiB"}}) {
        if (bytes >> shift)
            return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (1 << shift), unit);
    }
    return counted(bytes, "byte");
}

} // namespace passlens::pte
