#include "engine/checks/rule.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {

bool isForTraining(const Node& node)
{
    const std::string_view name = node.isCall() ? node.shortOperatorName() : "";
    const auto isSet = [&](std::string_view key) {
        const Argument* argument = argumentAt(node, key);
        return argument && *argument == Argument(true);
    };
    const auto isPositive = [&](std::string_view key) {
        const Argument* argument = argumentAt(node, key);
        return argument && argument->get<double>() && *argument->get<double>() > 0;
    };
    if (name.starts_with("_native_batch_norm_legit_functional") || name.starts_with("_batch_norm_with_update"))
        return true;
    if (name == "batch_norm") { // without running statistics, it uses those of the batch in any mode
        const Argument* mean = argumentAt(node, "3running_mean");
        return isSet("5training") && mean && !mean->isNone();
    }
    if (name == "scaled_dot_product_attention")
        return isPositive("4dropout_p");
    return node.operatorName().starts_with("aten.") && name.find("dropout") != std::string_view::npos
           && isPositive("1p") && isSet("2train");
}

std::vector<Finding> findTrainingMode(const Inspection& inspection)
{
    std::vector<NodeId> nodes = inspection.order;
    std::erase_if(nodes, [&](NodeId id) { return !isForTraining(inspection.program.node(id)); });
    if (nodes.empty())
        return {};
    std::string remedy = "F.dropout needs the argument training=self.training.";
    if (inspection.evidence.isQuantized())
        remedy += " If you used QAT, call torchao's move_exported_model_to_eval on the result of convert_pt2e. If you "
                  "did not:";
    return {{.node = nodes.front(),
             .message = fmt::format(
                 "The model was exported in training mode, as {} like {} show{}. In that mode dropout drops values at "
                 "random, and batch normalization uses the statistics of each batch.",
                 counted(nodes.size(), "call"), inspection.program.node(nodes.front()).shortOperatorName(),
                 nodes.size() == 1 ? "s" : ""),
             .remedy = remedy,
             .cure = Cure{"eval-mode"}}};
}

} // namespace passlens
