#pragma once

#include "engine/passes/fallbacks/respelling.h"

namespace passlens {

/// A mask of scaled_dot_product_attention, as a tensor to add to the scores.
struct AttentionMask {
    Tensor bias;
    /// 1 for each row that may attend to something, and 0 for a fully masked row. The bias of such a row is 0.
    std::optional<Tensor> liveRows;
};

/// The lower triangle of is_causal. Calls with the same sizes share the nodes.
AttentionMask causalMask(Builder& builder, const CallSite& call, const Size& rows, const Size& columns);
/// From a bool or a float mask. Calls with the same mask share the nodes. Leading dimensions of size 1 are dropped.
AttentionMask givenMask(Builder& builder, const CallSite& mask, bool guardsRows);

} // namespace passlens
