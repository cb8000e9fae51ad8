#include "engine/gnn/padding/hazards.h"

#include "engine/gnn/padding/axes.h"
#include "engine/gnn/padding/marks.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens {

void requireUniform(const Rewriter& rewriter, const Slots& slots, const Input& input, int axis)
{
    if (axis < 0 || axis >= input.rank() || input.shape[axis] == 1)
        return;
    // Walks back through the tensors of that length, to the nodes where it first appears.
    constexpr std::string_view fills =
        "cat empty expand expand_as full new_empty new_full new_ones new_zeros ones repeat zeros";
    std::set<NodeId> seen;
    for (std::vector pending{input.id}; !pending.empty();) {
        const Call source(rewriter, pending.back());
        pending.pop_back();
        if (hasMark(source.node, marks::mask) || slots.isMask(source.id) || !seen.insert(source.id).second)
            continue;
        const std::size_t before = pending.size();
        for (const Input& each : source.inputs) {
            if (!ignoresContent(source, each) && std::ranges::count(each.shape, input.shape[axis]) > 0)
                pending.push_back(each.id);
        }
        if ((pending.size() == before && !source.isOneOf(fills)) || source.isOneOf("cumprod cumsum"))
            throw Error("it pairs them by position with {}, which has no unused slots", rewriter.node(input.id).name);
    }
}

void requireUnshared(const Rewriter& rewriter, NodeId target)
{
    const auto isView = [&](NodeId id) {
        const Call call(rewriter, id);
        return call.node.calls(getItemTarget) || (call.traits().isView && !call.traits().isInPlace);
    };
    if (isView(target) || std::ranges::any_of(rewriter.users(target), isView))
        throw Error("it writes them into part of another tensor, where cat or stack would do");
}

std::optional<std::int64_t> lengthUsedAsNumber(const Call& call, const std::set<std::int64_t>& lengths)
{
    if (lengths.empty() || !call.isOneOf("add div full full_like mul new_full rsub scalar_tensor sub"))
        return {};
    for (const std::string_view name : {"other", "fill_value", "s"}) {
        const Argument* number = call.node.argument(name);
        if (!number)
            continue;
        for (const std::int64_t length : lengths) {
            const auto real = static_cast<double>(length);
            if (length > 2
                && (*number == Argument(length) || *number == Argument(real) || *number == Argument(1 / real)))
                return length;
        }
    }
    return {};
}

} // namespace passlens
