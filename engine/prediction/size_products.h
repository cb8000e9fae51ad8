#pragma once

#include "engine/graph/node.h"
#include "engine/prediction/edge_builder.h"

#include <map>
#include <span>

namespace passlens {

/// The multiplications of dynamic sizes that decomposition adds. A product of matrices, for example, is viewed with its
/// batch dimensions merged into one. PyTorch computes each product once, from the sizes of the model's inputs.
class SizeProducts {
public:
    /// Makes known a size that the model computes itself.
    void remember(const Size& size, const EdgeBuilder::Feed& feed);
    /// What the views in this decomposition of `node` read. Adds the calls that are not there yet.
    EdgeBuilder::Feeds readBy(const Node& node, const Template& pattern, EdgeBuilder& builder);

private:
    std::map<std::string, EdgeBuilder::Feed> m_known; ///< by Size::text()
};

} // namespace passlens
