#include "engine/prediction/conditions.h"

#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace passlens {
namespace {

/// For a test such as "rank>2", whose number is one digit.
bool exceeds(std::size_t count, std::string_view test, std::string_view name)
{
    return test.starts_with(name) && std::cmp_greater(count, test.back() - '0');
}

bool tensorPasses(const Value& tensor, const Value& result, std::string_view test)
{
    if (test == "shape")
        return result.isTensor() && tensor.shape == result.shape;
    if (test == "dtype")
        return result.isTensor() && tensor.dtype == result.dtype;
    return test == "tensor" || exceeds(tensor.shape.size(), test, "rank>")
           || (test == "float" && isFloatingPoint(tensor.dtype)) || (test == "bool" && tensor.dtype == DType::Bool)
           || (test == "contiguous" && tensor.layout().empty())
           || (test == "single" && !tensor.shape.empty() && tensor.shape.front() == Size{1});
}

bool listPasses(const std::vector<Argument>& items, std::string_view test)
{
    const auto are = [&](int number) {
        return !items.empty() && std::ranges::count(items, Argument(number)) == std::ssize(items);
    };
    const auto isNegative = [](const Argument& item) {
        return item.get<std::int64_t>() && *item.get<std::int64_t>() < 0;
    };
    return exceeds(items.size(), test, "len>") || (test == "ones" && are(1)) || (test == "zeros" && are(0))
           || (test == "negative" && std::ranges::any_of(items, isNegative));
}

/// For an einsum's equation.
bool hasLoneIndex(std::string_view equation)
{
    std::array<std::size_t, 256> counts{};
    for (const unsigned char letter : equation)
        counts[letter] += std::isalpha(letter) ? 1 : 0;
    return equation.find("->") != std::string_view::npos && std::ranges::count(counts, 1U) > 0;
}

std::optional<bool> passes(const Program& program, const Node& node, const Argument& argument, std::string_view test)
{
    if (const auto* id = argument.get<NodeId>()) {
        const Value& value = *program.node(*id).value;
        if (value.kind == Value::Kind::None)
            return test == "none" || test == "tensor" ? std::optional(test == "tensor") : std::nullopt;
        const Value& result = node.value->items.empty() ? *node.value : *node.value->items.front();
        return value.isTensor() && tensorPasses(value, result, test);
    }
    if (const auto* list = argument.get<Sequence>())
        return listPasses(list->items, test);
    if (const auto* flag = argument.get<bool>())
        return *flag && test == "=True";
    if (const auto* text = argument.get<std::string>())
        return test == "sums" ? hasLoneIndex(*text) : test.starts_with('=') && test.substr(1) == *text;
    if (const auto* number = argument.get<std::int64_t>())
        return test == fmt::format("#{}", *number);
    if (const auto* number = argument.get<double>())
        return test == fmt::format("#{:g}", *number);
    return argument.isNone() && test == "none";
}

} // namespace

std::optional<bool> meets(const Program& program, const Node& node, std::string_view conditions,
                          const std::vector<bool>& isTrained)
{
    bool isSure = true;
    for (const std::string_view condition : split(conditions, ' ')) {
        if (condition.empty())
            continue;
        const std::size_t colon = condition.find(':');
        const bool holdsByDefault = condition.ends_with('?');
        const std::string_view test = condition.substr(colon + 1, condition.size() - colon - 1 - holdsByDefault);
        const Argument* argument = argumentAt(node, condition.substr(0, colon));
        const NodeId* input = argument ? argument->get<NodeId>() : nullptr;
        const std::optional<bool> holds = !argument ? holdsByDefault
                                          : input && test == "grad"
                                              ? indexOf(*input) < isTrained.size() && isTrained[indexOf(*input)]
                                              : passes(program, node, *argument, test);
        if (holds == false)
            return false;
        isSure = isSure && holds.has_value();
    }
    return isSure ? std::optional(true) : std::nullopt;
}

} // namespace passlens
