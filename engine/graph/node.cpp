#include "engine/graph/node.h"

namespace passlens {

std::string_view Node::operatorName() const
{
    static constexpr std::string_view prefixes[] = {"torch.ops.", "executorch.exir.dialects.edge._ops.",
                                                    "executorch.exir."};
    for (const std::string_view prefix : prefixes) {
        if (target.starts_with(prefix))
            return std::string_view(target).substr(prefix.size());
    }
    return target;
}

std::string_view Node::shortOperatorName() const
{
    constexpr std::string_view suffix = ".default";
    std::string_view text = operatorName();
    text.remove_prefix(op == Op::CallFunction ? text.find('.') + 1 : 0);
    text.remove_suffix(text.ends_with(suffix) ? suffix.size() : 0);
    return text;
}

std::string_view Node::pythonName() const
{
    const std::string_view text = operatorName();
    if (target.starts_with("torch.ops."))
        return text.substr(text.find('.') + 1);
    return text.size() < target.size() ? text : text.substr(text.rfind('.') + 1);
}

bool Node::isBookkeeping() const
{
    const std::string_view text = operatorName();
    return text == getItemTarget || text.starts_with("memory.") || text.starts_with("control.")
           || text.starts_with("executorch_prim.et_view");
}

std::optional<NodeId> Node::firstInput() const
{
    const NodeId* input = arguments.empty() ? nullptr : arguments.front().value.get<NodeId>();
    return input ? std::optional(*input) : std::nullopt;
}

const Argument* Node::argument(std::string_view argumentName) const
{
    for (const NamedArgument& named : arguments) {
        if (named.name == argumentName)
            return &named.value;
    }
    return nullptr;
}

} // namespace passlens
