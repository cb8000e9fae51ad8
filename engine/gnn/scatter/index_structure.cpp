#include "engine/gnn/scatter/index_structure.h"

#include "engine/gnn/padding/call.h"
#include "engine/passes/builder/functions.h"

namespace passlens {

namespace {

constexpr std::string_view expansions = "expand expand_as broadcast_to";
constexpr int maxDepth = 64; ///< of the nodes that are followed back from one index

/// The integer that a call of `where` puts in place of some entries of its second input.
std::optional<std::int64_t> fillerOf(const Call& call)
{
    const bool fills = call.node.operatorName() == "aten.where.ScalarOther" && call.inputs.size() == 2;
    return fills && call.inputs[1].shape == call.result ? call.integer("other") : std::nullopt;
}

/// Whether a tensor of this shape broadcasts to `full` by repeating one line along `dim`.
bool isLine(Shape shape, const Shape& full, int dim)
{
    if (shape.size() > full.size())
        return false;
    shape.insert(shape.begin(), full.size() - shape.size(), 1);
    Shape line(full.size(), 1);
    line[dim] = full[dim];
    return shape == line;
}

/// A node's entries in order: all of them, or those at one place in its first dimension.
struct Entries {
    NodeId id{};
    std::optional<std::int64_t> row;
};

/// Where a call takes these entries from, in the same order. Adds to `runs` what it does to them on the way.
std::optional<Entries> sourceOf(const Rewriter& rewriter, const Call& call, std::optional<std::int64_t> row, Runs& runs)
{
    if (call.inputs.empty())
        return {};
    const Input& input = call.inputs.front();
    const auto isAlongRows = [&](int rank) { return call.dims(rank) == std::vector{0}; };
    if (const std::optional<std::int64_t> filler = fillerOf(call)) {
        runs.fillers.push_back(*filler);
        return Entries{call.inputs[1].id, row};
    }
    if (call.isOneOf("alias clone contiguous detach flatten reshape squeeze unsqueeze view")) {
        const bool keepsRows = call.rank() > 0 && input.rank() > 0 && input.shape[0] == call.result[0];
        return !row || keepsRows ? std::optional(Entries{input.id, row}) : std::nullopt;
    }
    if (row) {
        if (call.family == "flip" && isAlongRows(call.rank()) && *row >= 0 && *row < call.result[0])
            return Entries{input.id, call.result[0] - 1 - *row};
        if (call.family == "stack" && isAlongRows(call.rank()) && *row >= 0 && *row < std::ssize(call.inputs))
            return Entries{call.inputs[*row].id};
        return {};
    }
    if (call.family == "select" && isAlongRows(input.rank()) && call.integer("index"))
        return Entries{input.id, call.integer("index")};
    if (call.node.calls(getItemTarget) && call.node.arguments.size() == 2) {
        const Call list(rewriter, input.id);
        const auto* position = call.node.arguments.back().value.get<std::int64_t>();
        if (position && list.family == "unbind" && !list.inputs.empty()
            && list.dims(list.inputs[0].rank()) == std::vector{0})
            return Entries{list.inputs[0].id, *position};
    }
    const bool expandsColumn = call.isOneOf(expansions) && call.rank() == 2 && input.shape == Shape{call.result[0], 1};
    const bool repeats = call.family == "repeat_interleave" && call.rank() == 1 && call.integer("repeats");
    if (runs.length == 1 && (expandsColumn || repeats)) {
        runs.length = repeats ? *call.integer("repeats") : call.result[1];
        return Entries{input.id};
    }
    return {};
}

} // namespace

std::optional<Tensor> indexLine(const Rewriter& rewriter, const Aliases& aliases, const Tensor& index, int dim)
{
    const Shape length{index.size(dim)};
    if (isLine(index.shape(), index.shape(), dim))
        return index.reshape(length);

    // PyG expands its index to the shape of the values, and a guard may then fill some slots.
    const Call outer(rewriter, index.id());
    const std::optional<std::int64_t> filler = fillerOf(outer);
    const Call expansion(rewriter, filler ? outer.inputs[1].id : outer.id);
    if (!expansion.isOneOf(expansions) || expansion.inputs.empty() || aliases.isWritten(outer.id))
        return {};
    const auto isUsable = [&](const Input& input) {
        return isLine(input.shape, index.shape(), dim) && !aliases.isWritten(input.id);
    };
    if (!isUsable(expansion.inputs[0]) || aliases.isWritten(expansion.id) || (filler && !isUsable(outer.inputs[0])))
        return {};
    const Tensor line = index.builder().tensor(expansion.inputs[0].id).reshape(length);
    return filler ? where(index.builder().tensor(outer.inputs[0].id).reshape(length), line, *filler) : line;
}

std::optional<Runs> runsIn(const Rewriter& rewriter, const Aliases& aliases, NodeId vector)
{
    Runs runs;
    std::optional<Entries> entries = Entries{vector};
    for (int depth = 0; entries && depth < maxDepth && !aliases.isWritten(entries->id); ++depth) {
        const Call call(rewriter, entries->id);
        if (call.node.operatorName() == "aten.arange.default" && call.node.value->dtype == DType::Int64)
            return entries->row || runs.length < 1 ? std::nullopt : std::optional(runs);
        entries = sourceOf(rewriter, call, entries->row, runs);
    }
    return {};
}

} // namespace passlens
