#include "engine/graph/node.h"

namespace passlens {

std::string_view Node::operatorName() const
{
    constexpr std::string_view prefix = "torch.ops.";
    return std::string_view(target).substr(target.starts_with(prefix) ? prefix.size() : 0);
}

std::string_view Node::shortOperatorName() const
{
    constexpr std::string_view suffix = ".default";
    std::string_view text = operatorName();
    text.remove_prefix(text.find('.') + 1);
    text.remove_suffix(text.ends_with(suffix) ? suffix.size() : 0);
    return text;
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
