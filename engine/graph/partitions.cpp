// PyTorch's partitioner walks the graph backwards, and puts each node that the backend takes into the oldest partition
// with which it would not form a cycle. It searches for those cycles anew each time, which takes it minutes on a large
// model. But its partitions always form a chain, with a CPU operator on some path from each to the next. So a node's
// partition follows from its users alone: it is the largest number of times that a path from it to the end of the
// graph enters a partition from the CPU. That takes one pass.

#include "engine/graph/partitions.h"

#include <algorithm>

namespace passlens {

std::vector<std::uint32_t> partitionsOf(std::span<const Verdict> calls, const std::vector<bool>& isTaken)
{
    const std::size_t count = calls.size();
    const auto takes = [&](std::size_t call) { return isTaken[call] && !calls[call].isNested; };
    // For a call that is taken: its partition, from 1 at the end. For the others: the earliest that they lead to.
    std::vector<std::uint32_t> depths(count);
    for (std::size_t call = count; call-- > 0;) {
        depths[call] = std::max<std::uint32_t>(depths[call], takes(call) ? 1 : 0);
        for (const std::uint32_t input : calls[call].inputs)
            depths[input] = std::max(depths[input], depths[call] + (takes(input) && !takes(call) ? 1 : 0));
    }

    // Afterwards each getitem moves to where its tuple is made, which can leave a partition empty.
    std::vector<std::uint32_t> numberAt(count + 2);
    for (std::size_t index = 0; index < count; ++index) {
        const Verdict& call = calls[index];
        if (call.operatorName == "getitem")
            depths[index] = call.inputs.empty() ? 0 : depths[call.inputs.front()];
        else if (!takes(index))
            depths[index] = 0;
        numberAt[depths[index]] = depths[index] > 0 ? 1 : 0;
    }
    std::uint32_t last = 0;
    for (auto number = numberAt.rbegin(); number != numberAt.rend(); ++number)
        *number = *number > 0 ? ++last : 0;
    for (std::uint32_t& depth : depths)
        depth = numberAt[depth];
    return depths;
}

} // namespace passlens
