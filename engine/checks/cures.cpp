#include "engine/checks/cures.h"

namespace passlens {

std::map<NodeId, Cure> curesIn(const Program& model, std::string_view /*backend*/)
{
    std::map<NodeId, Cure> cures;
    for (const NodeId id : model.executionOrder()) {
        if (model.node(id).calls("torch.ops.aten._weight_norm.default"))
            cures[id].remedy = "Call torch.nn.utils.parametrize.remove_parametrizations(layer, \"weight\") before the "
                               "export, which computes the weight once.";
    }
    return cures;
}

} // namespace passlens
