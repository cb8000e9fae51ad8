#include "engine/gnn/padding/guards.h"

#include "engine/gnn/padding/marks.h"
#include "engine/graph/operators.h"
#include "engine/passes/results.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

namespace passlens {

std::optional<Argument> neutralValue(const Call& call)
{
    if (call.inputs.size() != 1)
        return {};
    const DType dtype = call.inputs.front().dtype;
    const auto number = [dtype](int value) { return dtype == DType::Bool ? Argument(value != 0) : Argument(value); };
    if (call.isOneOf("any cumsum mean nansum sum"))
        return number(0);
    if (call.isOneOf("all cumprod prod"))
        return number(1);
    if (call.isOneOf("_log_softmax _softmax amax log_softmax logsumexp max softmax"))
        return extreme(dtype, true);
    if (call.isOneOf("amin min"))
        return extreme(dtype, false);
    const Argument* order = call.node.argument("ord");
    if (call.family == "linalg_vector_norm" && (!order || call.integer("ord").value_or(-1) > 0))
        return 0;
    return {};
}

template <typename Work>
void Guards::step(const Call& call, std::string_view label, std::string reason, const Work& work)
{
    m_rewriter.beginStep(call.id, std::move(reason));
    m_rewriter.openGroup(fmt::format("guard {}", label));
    Builder builder(m_rewriter, call.id);
    try {
        work(builder);
    } catch (const Error&) {
        builder.discard();
        throw;
    }
}

bool Guards::isGuarded(const Padded& padded) const
{
    return hasMark(m_rewriter.node(padded.input->id), marks::guard);
}

Tensor Guards::filled(const Tensor& tensor, const Padding& padding, const Argument& value)
{
    Builder& builder = tensor.builder();
    const Tensor mask = m_slots.mask(builder, padding.slots);
    const Tensor isReal =
        builder.named(marks::mask, [&] { return mask.along(tensor.axis(padding.axis), tensor.rank()); });
    return builder.named(marks::guard, [&] { return where(isReal, tensor, value); });
}

void Guards::replaceInput(NodeId id, const Input& input, NodeId replacement)
{
    std::vector<NamedArgument> arguments = m_rewriter.node(id).arguments;
    for (NamedArgument& argument : arguments) {
        if (argument.name != input.argument)
            continue;
        if (const auto* list = argument.value.get<Sequence>()) {
            Sequence changed = *list;
            changed.items.at(input.position) = replacement;
            argument.value = std::move(changed);
        } else {
            argument.value = replacement;
        }
    }
    m_rewriter.setArguments(id, std::move(arguments));
}

void Guards::replaceIndices(Builder& builder, const Call& call, const std::vector<Padded>& indices,
                            std::int64_t firstEntry)
{
    std::vector<NodeId> guarded; // all first, so that the call is untouched if one throws
    guarded.reserve(indices.size());
    for (const Padded& index : indices)
        guarded.push_back(
            filled(builder.tensor(index.input->id), index.padding, guarded.empty() ? firstEntry : 0).id());
    for (std::size_t i = 0; i < indices.size(); ++i)
        replaceInput(call.id, *indices[i].input, guarded[i]);
}

void Guards::lookup(const Call& call, const std::vector<Padded>& indices)
{
    if (isGuarded(indices.front()))
        return;
    step(call, "gather",
         fmt::format("{} reads through padded edges. Their unused slots now read entry 0.", call.node.name),
         [&](Builder& builder) { replaceIndices(builder, call, indices, 0); });
}

void Guards::scatter(const Call& call, const std::vector<Padded>& indices, int dim)
{
    if (isGuarded(indices.front()))
        return;
    const Input& self = call.inputs.front();
    const bool writesBack = call.traits().isInPlace && !isFresh(m_rewriter, self.id);
    const std::string reason =
        fmt::format("{} writes through padded edges. Their unused slots now go to a spare entry, which is cut off.",
                    call.node.name);
    step(call, "scatter", reason, [&](Builder& builder) {
        const Tensor target = builder.tensor(self.id);
        const Tensor extended = target.padded(dim, 1);
        replaceIndices(builder, call, indices, target.size(dim));
        replaceInput(call.id, self, extended.id());

        // The node stays, so the model keeps its operators.
        m_rewriter.setValue(call.id, builder.tensorValue(extended.dtype(), extended.shape()));
        builder.continueAfter(call.id);
        const Tensor cut = builder.tensor(call.id).slice(dim, 0, target.size(dim));
        m_rewriter.replaceUses(call.id, cut.id());
        if (writesBack) {
            const NodeId copy = builder.call("copy_.default", {{"self", self.id}, {"src", cut.id()}}, call.node.value);
            m_rewriter.replaceUses(cut.id(), copy);
        }
    });
}

void Guards::reduction(const Call& call, const Padded& source, const Argument& neutral)
{
    if (isGuarded(source))
        return;
    step(call, "reduction",
         fmt::format("{} combines padded edges. Their unused slots now count for nothing.", call.node.name),
         [&](Builder& builder) {
             Tensor values = builder.tensor(source.input->id);
             if (call.family == "mean") { // it divides by the number of all slots
                 const Tensor mask = m_slots.mask(builder, source.padding.slots);
                 const Tensor share = builder.named(marks::mask, [&] { return mask.to(values.dtype()).mean(0); });
                 values = values / share;
             }
             replaceInput(call.id, *source.input, filled(values, source.padding, neutral).id());
         });
}

NodeId Guards::output(const Call& call, const Padded& result)
{
    NodeId replacement = result.input->id;
    if (isGuarded(result))
        return replacement;
    const Argument value = filler(result.input->dtype);
    step(call, "output",
         fmt::format("The output {} has an entry for each slot of a padded edge list. The unused ones now hold {}.",
                     m_rewriter.node(replacement).name, value == Argument(-1) ? -1 : 0),
         [&](Builder& builder) {
             replacement = filled(builder.tensor(result.input->id), result.padding, value).id();
             replaceInput(call.id, *result.input, replacement);
         });
    return replacement;
}

} // namespace passlens
