#include "engine/diff/changes.h"

#include "engine/graph/print.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

/// Lists and tuples are alike here, since the forms of text do not agree on them.
void appendConstant(std::string& text, const Argument& argument)
{
    if (const auto* sequence = argument.get<Sequence>()) {
        text += '[';
        for (const Argument& item : sequence->items)
            appendConstant(text, item);
        text += joined(sequence->keys) + ']';
    } else {
        text += argument.get<NodeId>() ? "%" : printArgument({}, argument);
    }
    text += ',';
}

/// Positional arguments first, then keywords by name.
std::vector<const NamedArgument*> inFixedOrder(const Node& node)
{
    std::vector<const NamedArgument*> arguments;
    arguments.reserve(node.arguments.size());
    for (const NamedArgument& argument : node.arguments)
        arguments.push_back(&argument);
    if (std::ranges::any_of(node.arguments, &NamedArgument::isKeyword))
        std::ranges::stable_sort(
            arguments, {}, [](const NamedArgument* each) { return each->isKeyword ? each->name : std::string_view(); });
    return arguments;
}

/// Which arguments are there and what they hold, by their names in the schema. Nothing unless all have one.
std::optional<std::string> byName(const Node& node)
{
    std::vector<std::string> entries;
    for (const NamedArgument& argument : node.arguments) {
        if (argument.name.empty())
            return std::nullopt;
        appendConstant(entries.emplace_back(argument.name + "="), argument.value);
    }
    std::ranges::sort(entries);
    return joined(entries);
}

/// The dimensions from the outermost in memory, without those of size 1. Nothing where the strides are unknown.
std::optional<std::vector<std::size_t>> memoryOrder(const Value& value)
{
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < value.shape.size(); ++axis) {
        if (axis >= value.strides.size() || value.strides[axis].value < 0)
            return {};
        if (value.shape[axis].value != 1)
            axes.push_back(axis);
    }
    std::ranges::stable_sort(axes, std::greater(), [&](std::size_t axis) { return value.strides[axis].value; });
    return axes;
}

void compareValues(const Value& before, const Value& after, Changes& changes)
{
    if (&before == &after || before.kind == Value::Kind::None || after.kind == Value::Kind::None)
        return;
    // Each export names its symbols afresh, so all symbolic sizes count as one.
    const auto sameSize = [](const Size& a, const Size& b) {
        return a.isStatic() == b.isStatic() && (!a.isStatic() || a.value == b.value);
    };
    changes.dtype |= before.dtype != after.dtype;
    changes.shape |=
        !std::ranges::equal(before.shape, after.shape, sameSize) || before.items.size() != after.items.size();
    if (!changes.shape && before.strides != after.strides)
        changes.layout |= memoryOrder(before) && memoryOrder(after) && memoryOrder(before) != memoryOrder(after);
    for (std::size_t i = 0; i < std::min(before.items.size(), after.items.size()); ++i)
        compareValues(*before.items[i], *after.items[i], changes);
}

} // namespace

std::vector<NodeId> inputsOf(const Node& node)
{
    std::vector<NodeId> inputs;
    inputs.reserve(node.arguments.size());
    node.forEachInput([&](NodeId input) { inputs.push_back(input); });
    return inputs;
}

std::string constantsText(const Node& node)
{
    std::string text;
    for (const NamedArgument* argument : inFixedOrder(node)) {
        text += argument->isKeyword ? argument->name + "=" : "";
        appendConstant(text, argument->value);
    }
    return text;
}

Changes changesBetween(const Node& before, const Node& after, const Matching* matching)
{
    Changes changes;
    compareValues(*before.value, *after.value, changes);
    // Old files pass by keyword what new ones pass by position, and that is the same call.
    changes.constants =
        constantsText(before) != constantsText(after) && (!byName(before) || byName(before) != byName(after));
    changes.constants |= !before.attribute.empty() && !after.attribute.empty() && before.attribute != after.attribute;
    changes.isRewired = !std::ranges::equal(inputsOf(before), inputsOf(after), [&](NodeId old, NodeId now) {
        return old == (matching ? matching->nodes[indexOf(now)] : now);
    });
    return changes;
}

} // namespace passlens
