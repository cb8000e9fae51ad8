#pragma once

#include "engine/prediction/edge_builder.h"

namespace passlens {

/// Unrolls a call of lstm, gru, rnn_tanh or rnn_relu into a cell for each layer, direction and step, as PyTorch does.
/// Gives its results, or none for any other call and for a sequence whose length is not fixed.
EdgeBuilder::Feeds unrollRecurrent(EdgeBuilder& builder, const Program& program, const Node& node,
                                   const EdgeBuilder::Arguments& arguments);

} // namespace passlens
