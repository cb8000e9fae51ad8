// Follows padding from where substitute-ops marked it, through the graph in execution order.
//
// A tensor is padded if one of its dimensions runs over the slots of a padded edge list. Most operators treat each
// slot by itself, and pass the padding on: what they compute in an unused slot is arbitrary, and does no harm there.
// Harm is done only where an unused slot is used as an index, or is combined with other slots. Those nodes get a
// guard. Any other node that meets padding gets a finding.

#include "engine/graph/operators.h"
#include "engine/passes/padding/axes.h"
#include "engine/passes/padding/guards.h"
#include "engine/passes/padding/marks.h"
#include "engine/passes/pass.h"
#include "engine/support/error.h"

#include <algorithm>

namespace passlens {
namespace {

constexpr std::string_view scatters =
    "index_add index_copy index_fill index_put index_reduce scatter scatter_add scatter_reduce";

bool isIndex(const Call& call, const Input& input)
{
    return input.argument == "index" || input.argument == "indices" || call.family == "one_hot";
}

class Tracker {
public:
    explicit Tracker(Rewriter& rewriter)
        : m_rewriter(rewriter)
        , m_guards(rewriter, m_slots)
    {
    }

    void visit(NodeId id)
    {
        const Call call(m_rewriter, id);
        if (hasMark(call.node, marks::mask))
            return;
        std::vector<Padded> padded;
        for (const Input& input : call.inputs) {
            const auto found = m_padding.find(input.id);
            if (found != m_padding.end() && !ignoresContent(call, input))
                padded.push_back({&input, found->second});
        }
        try {
            std::optional<Padding> result = padded.empty() ? std::nullopt : handle(call, padded);
            if (hasMark(call.node, marks::edges) || hasMark(call.node, marks::values))
                result = begin(call, result);
            if (result)
                m_padding.emplace(id, *result);
        } catch (const Error& error) {
            m_rewriter.report({"unguarded-padding", Severity::Error, id,
                               fmt::format("{} meets padded edges and cannot be guarded: {}. Its result is wrong "
                                           "whenever a slot is unused.",
                                           call.node.name, error.what())});
        }
    }

private:
    Padding begin(const Call& call, const std::optional<Padding>& inherited)
    {
        const bool isEdges = hasMark(call.node, marks::edges);
        const int axis = isEdges ? 1 : 0;
        if (call.family != "where" || call.inputs.empty() || axis >= call.rank()
            || (inherited && inherited->axis != axis))
            throw Error("it is named like the start of padding, and is not");
        const SlotsId own = m_slots.fromMask(call.inputs.front().id);
        return {inherited ? m_slots.both(inherited->slots, own) : own, axis, isEdges && !inherited};
    }

    /// Guards the node if it needs that, and returns the padding of its result. Throws Error if there is no guard.
    std::optional<Padding> handle(const Call& call, const std::vector<Padded>& padded)
    {
        const Padded& first = padded.front();
        if (call.node.op == Node::Op::Output)
            return handleOutput(call, padded);
        if (call.node.calls(getItemTarget))
            return first.padding;
        if (call.family.empty())
            throw Error("passlens cannot see into {}", call.node.operatorName());
        if (std::ranges::count(call.result, -1) > 0)
            throw Error("the size of its result is not fixed");
        if (call.isOneOf(scatters) && first.input != call.inputs.data() && handleScatter(call, padded))
            return {};
        if (call.family == "index_put")
            return handleMaskedWrite(call, padded);
        if (call.isOneOf("cat concat concatenate") && call.actsAlong(first.padding.axis, call.rank()))
            return concatenated(call, padded);
        if (const auto neutral = neutralValue(call);
            neutral && call.actsAlong(first.padding.axis, first.input->rank())) {
            if (call.node.value->hasItems() && readsPositions(call))
                throw Error("it yields positions in the edge list");
            m_guards.reduction(call, first, *neutral);
            return call.result == first.input->shape ? std::optional(Padding{first.padding.slots, first.padding.axis})
                                                     : std::nullopt;
        }
        return passOn(call, padded);
    }

    std::optional<Padding> passOn(const Call& call, const std::vector<Padded>& padded)
    {
        std::optional<Padding> result;
        std::vector<Padded> indices;
        for (const Padded& each : padded) {
            const std::optional<int> axis = followAxis(call, *each.input, each.padding.axis);
            if (!axis && (isReshape(call) || call.family == "slice"))
                return reportRegrouping(call, each.padding.slots);
            if (!axis || (result && result->axis != *axis))
                throw Error("{} is not known to treat each edge by itself", call.node.operatorName());
            const bool keepsFiller = each.padding.holdsFiller && onlyMovesElements(call)
                                     && padded.size() == call.inputs.size()
                                     && (!result || (result->holdsFiller && result->slots == each.padding.slots));
            result = {result ? m_slots.both(result->slots, each.padding.slots) : each.padding.slots, *axis,
                      keepsFiller};
            if (isIndex(call, *each.input))
                indices.push_back(each);
        }
        for (const Input& input : call.inputs) {
            for (int axis = 0; axis < input.rank(); ++axis) {
                if (!ignoresContent(call, input) && followAxis(call, input, axis) == result->axis)
                    requireAligned(input, axis);
            }
        }
        noteWrite(call);
        if (!indices.empty())
            m_guards.lookup(call, indices);
        return result;
    }

    /// False if the scatter stays within each slot, like any other operator along a dimension.
    bool handleScatter(const Call& call, const std::vector<Padded>& padded)
    {
        std::vector<const Input*> indices;
        for (const Input& input : call.inputs) {
            if (isIndex(call, input))
                indices.push_back(&input);
        }
        const bool isPut = call.family == "index_put";
        const std::optional<std::vector<int>> dims = call.dims(call.rank());
        if (indices.empty() || (!isPut && !dims))
            throw Error("it has no index or no dimension");
        const int dim = isPut ? indices.front()->position : dims->front();
        if (call.family.starts_with("scatter") && padded.front().padding.axis != dim)
            return false;
        if (isPut && indices.back()->position - dim + 1 != std::ssize(indices))
            throw Error("its indices do not stand side by side");

        const auto slotAxis = [&](const Input& input) {
            if (isIndex(call, input))
                return call.family.starts_with("scatter") ? dim : 0;
            return isPut ? dim + input.rank() - (call.rank() - static_cast<int>(indices.size()) + 1) : dim;
        };
        SlotsId slots = padded.front().padding.slots;
        for (const Padded& each : padded) {
            if (each.padding.axis != slotAxis(*each.input))
                throw Error("its index and its values run over the edges along different dimensions");
            slots = m_slots.both(slots, each.padding.slots);
        }
        std::vector<Padded> guarded;
        for (const Input& input : std::span(call.inputs).subspan(1)) {
            requireAligned(input, slotAxis(input));
            if (!isIndex(call, input))
                continue;
            if (input.dtype == DType::Bool || (isPut && input.rank() != 1))
                throw Error("its index is a mask or has several dimensions");
            guarded.push_back({&input, {slots, slotAxis(input)}});
        }
        m_guards.scatter(call, guarded, dim);
        return true;
    }

    /// `weights[mask] = value`, which is a masked_fill.
    Padding handleMaskedWrite(const Call& call, const std::vector<Padded>& padded)
    {
        if (call.inputs.size() != 3 || padded.size() != 2 || padded[1].input->dtype != DType::Bool
            || padded[1].input->position != 0 || call.inputs[2].rank() != 0
            || padded[0].padding.axis != padded[1].padding.axis)
            throw Error("it writes to chosen positions of the edge list");
        noteWrite(call);
        return {m_slots.both(padded[0].padding.slots, padded[1].padding.slots), padded[0].padding.axis};
    }

    Padding concatenated(const Call& call, const std::vector<Padded>& padded)
    {
        const int axis = padded.front().padding.axis;
        std::vector<Slots::Piece> pieces;
        bool holdsFiller = true;
        for (const Input& input : call.inputs) {
            const auto found = std::ranges::find(padded, &input, &Padded::input);
            if (axis >= input.rank() || (found != padded.end() && found->padding.axis != axis))
                throw Error("its parts run over the edges along different dimensions");
            pieces.push_back(
                {found == padded.end() ? std::nullopt : std::optional(found->padding.slots), input.shape[axis]});
            holdsFiller = holdsFiller && (found == padded.end() || found->padding.holdsFiller);
        }
        return {m_slots.joined(std::move(pieces)), axis, holdsFiller};
    }

    std::optional<Padding> handleOutput(const Call& call, const std::vector<Padded>& padded)
    {
        if (call.node.graph != GraphId::Top)
            throw Error("they leave the nested graph {}. Search for neighbours outside it",
                        m_rewriter.graphName(call.node.graph));
        for (const Padded& each : padded) {
            if (each.padding.holdsFiller && !m_hasOverwrittenIndices)
                continue;
            const NodeId filled = m_guards.output(call, each);
            m_rewriter.report(
                {"padded-output", Severity::Note, filled,
                 fmt::format("Output {} has an entry for each of {} slots, where PyG has one for each edge.",
                             each.input->position, each.input->shape[each.padding.axis])});
        }
        return {};
    }

    std::optional<Padding> reportRegrouping(const Call& call, SlotsId slots)
    {
        if (m_regrouped.insert(slots).second) {
            m_rewriter.report(
                {"padding-regrouped", Severity::Warning, call.id,
                 fmt::format("{} groups or picks padded edges by their position. That is right only while "
                             "no slot is unused, as when every graph has the points for all k neighbours.",
                             call.node.name)});
        }
        return {};
    }

    bool readsPositions(const Call& call) const
    {
        return std::ranges::any_of(m_rewriter.users(call.id), [&](NodeId user) {
            return m_rewriter.node(user).value->dtype == DType::Int64 && !m_rewriter.users(user).empty();
        });
    }

    /// An unpadded tensor that pairs up with padded slots knows nothing of the unused ones, so its entries reach
    /// the right edges only if they are all alike. Throws Error unless they are.
    void requireAligned(const Input& input, int axis) const
    {
        if (m_padding.contains(input.id) || axis < 0 || axis >= input.rank() || input.shape[axis] == 1)
            return;
        std::set<NodeId> seen;
        for (std::vector pending{input.id}; !pending.empty();) {
            const Call source(m_rewriter, pending.back());
            pending.pop_back();
            if (hasMark(source.node, marks::mask) || m_slots.isMask(source.id) || !seen.insert(source.id).second)
                continue;
            const std::size_t before = pending.size();
            for (const Input& each : source.inputs) {
                if (!ignoresContent(source, each) && std::ranges::count(each.shape, input.shape[axis]) > 0)
                    pending.push_back(each.id);
            }
            const bool isFill = source.isOneOf(
                "cat empty expand expand_as full new_empty new_full new_ones new_zeros ones repeat zeros");
            if ((pending.size() == before && !isFill) || source.isOneOf("cumprod cumsum"))
                throw Error("it pairs them by position with {}, which has no unused slots",
                            m_rewriter.node(input.id).name);
        }
    }

    /// An in-place operator also changes whatever shares memory with its first input.
    void noteWrite(const Call& call)
    {
        const auto traits = [](const Node& node) {
            return operatorTraits(node.operatorName()).value_or(OperatorTraits());
        };
        if (!traits(call.node).isInPlace)
            return;
        const Input& self = call.inputs.front();
        m_hasOverwrittenIndices = m_hasOverwrittenIndices || !isFloatingPoint(self.dtype);
        const auto isView = [&](NodeId id) {
            const Node& node = m_rewriter.node(id);
            return node.calls(getItemTarget) || (traits(node).isView && !traits(node).isInPlace);
        };
        if (!m_padding.contains(self.id) && (isView(self.id) || std::ranges::any_of(m_rewriter.users(self.id), isView)))
            throw Error("it writes them into part of another tensor. Use cat or stack instead");
    }

    Rewriter& m_rewriter;
    Slots m_slots;
    Guards m_guards;
    std::map<NodeId, Padding> m_padding;
    std::set<SlotsId> m_regrouped;
    bool m_hasOverwrittenIndices = false;
};

void run(Rewriter& rewriter, const PassOptions&)
{
    for (const GraphId graph : rewriter.graphs()) {
        Tracker tracker(rewriter);
        for (const NodeId id : rewriter.nodes(graph))
            tracker.visit(id);
    }
}

} // namespace

Pass guardPaddingPass()
{
    return {"guard-padding",
            "Makes the unused slots of padded edge lists harmless to the gathers, scatters and reductions that follow, "
            "and reports each node where it cannot.",
            {},
            run};
}

} // namespace passlens
