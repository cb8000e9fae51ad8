#include "engine/gnn/padding/scatters.h"

#include "engine/support/error.h"

#include <algorithm>

namespace passlens {

std::optional<Scatter> asScatter(const Call& call, const std::vector<Padded>& padded, Slots& slots)
{
    const bool isElementwise =
        call.isOneOf("scatter scatter_add scatter_reduce"); // the index is shaped like the values
    const bool isPut = call.family == "index_put";
    const bool isScatter = isElementwise || isPut || call.isOneOf("index_add index_copy index_fill index_reduce");
    if (!isScatter || padded.front().input == call.inputs.data())
        return {};

    std::vector<Input> indices = call.inputs;
    std::erase_if(indices, [&](const Input& input) { return !call.isIndex(input); });
    const std::optional<std::vector<int>> dims = call.dims(call.rank());
    if (indices.empty() || (!isPut && !dims))
        throw Error("it has no index or no dimension");
    Scatter scatter{isPut ? indices.front().position : dims->front()};
    if (isElementwise && padded.front().padding.axis != scatter.dim)
        return {};
    if (isPut && indices.back().position - scatter.dim + 1 != std::ssize(indices))
        throw Error("its indices do not stand side by side");

    const auto slotAxis = [&](const Input& input) {
        if (call.isIndex(input))
            return isElementwise ? scatter.dim : 0;
        const int writtenRank = call.rank() - static_cast<int>(indices.size()) + 1; // the values broadcast to this
        return isPut ? scatter.dim + input.rank() - writtenRank : scatter.dim;
    };
    SlotsId real = padded.front().padding.slots;
    for (const Padded& each : padded) {
        if (each.padding.axis != slotAxis(*each.input))
            throw Error("its index and its values run over the edges along different dimensions");
        real = slots.both(real, each.padding.slots);
    }
    for (const Input& input : std::span(call.inputs).subspan(1)) {
        if (std::ranges::count(padded, &input, &Padded::input) == 0)
            scatter.unpadded.emplace_back(&input, slotAxis(input));
        if (!call.isIndex(input))
            continue;
        if (input.dtype == DType::Bool || (isPut && input.rank() != 1))
            throw Error("its index is a mask or has several dimensions");
        scatter.indices.push_back({&input, {real, slotAxis(input)}});
    }
    if (scatter.indices.empty())
        throw Error("it has no index");
    return scatter;
}

} // namespace passlens
