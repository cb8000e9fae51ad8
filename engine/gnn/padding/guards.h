#pragma once

#include "engine/gnn/padding/slots.h"

namespace passlens {

/// The rewrites that make unused slots harmless. Each is one step, and does nothing where it has been done
/// before. Each throws Error, and changes nothing, if the shapes involved are not fixed.
class Guards {
public:
    Guards(Rewriter& rewriter, Slots& slots)
        : m_rewriter(rewriter)
        , m_slots(slots)
    {
    }

    /// Makes the unused slots of an index read entry 0. What they fetch is dropped by a later guard.
    void lookup(const Call& call, const std::vector<Padded>& indices);
    /// Sends the unused slots to a spare entry along `dim`, which is then cut off. That serves every way of
    /// combining alike, and whatever those slots hold, NaN included.
    void scatter(const Call& call, const std::vector<Padded>& indices, int dim);
    /// Fills the unused slots with a value that the reduction ignores.
    void reduction(const Call& call, const Padded& source, const Argument& neutral);
    /// Fills the unused slots of a program's output with -1 or 0. Returns the node that takes its place.
    NodeId output(const Call& call, const Padded& result);

private:
    template <typename Work>
    void step(const Call& call, std::string_view label, std::string reason, const Work& work);
    Tensor filled(const Tensor& tensor, const Padding& padding, const Argument& value);
    /// Fills each index, the first with `firstEntry` and the others with 0, and has the call read those.
    void replaceIndices(Builder& builder, const Call& call, const std::vector<Padded>& indices,
                        std::int64_t firstEntry);
    void replaceInput(NodeId id, const Input& input, NodeId replacement);
    bool isGuarded(const Padded& padded) const;

    Rewriter& m_rewriter;
    Slots& m_slots;
};

/// The value that leaves the call's reduction unchanged. Nothing if it has none, or is no reduction.
std::optional<Argument> neutralValue(const Call& call);

} // namespace passlens
