#include "engine/graph/step_code.h"

#include "engine/graph/print.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace passlens {
namespace {

constexpr std::size_t mostNodesInCode = 48;
constexpr std::size_t longestInlinedCode = 70;

struct CodeOperator {
    std::string_view name;
    std::string_view sign;
    int binding;
};

constexpr CodeOperator codeOperators[] = {
    {"add", "+", 1}, {"sub", "-", 1}, {"mul", "*", 2}, {"div", "/", 2}, {"pow", "**", 3}};
constexpr std::string_view torchFunctions[] = {"arange",  "bmm", "cat",   "full", "maximum",
                                               "minimum", "mm",  "stack", "where"};
constexpr std::string_view tensorMethods[] = {"abs",     "add_", "amax",      "amin",  "clamp",   "clone", "contiguous",
                                              "detach",  "div_", "exp",       "log",   "mean",    "mul_",  "narrow",
                                              "permute", "pow_", "reshape",   "rsqrt", "softmax", "sqrt",  "sub_",
                                              "sum",     "to",   "unsqueeze", "view"};

struct Expression {
    std::string text;
    int binding = 9;

    std::string within(int outer) const { return binding < outer ? "(" + text + ")" : text; }
};

/// "self.layers[0].weight"
std::string attributeCode(std::string_view path)
{
    std::string text = "self";
    for (const std::string_view part : split(path, '.'))
        text += numberIn<int>(part) ? fmt::format("[{}]", part) : fmt::format(".{}", part);
    return text;
}

class CodeWriter {
public:
    const Program& program;
    std::map<NodeId, Expression> known{};

    Expression of(const Argument& argument) const
    {
        if (const auto* id = argument.get<NodeId>()) {
            const Node& node = program.node(*id);
            const bool isAttribute = node.isWeight() && !node.attribute.empty();
            return known.contains(*id) ? known.at(*id)
                                       : Expression{isAttribute ? attributeCode(node.attribute) : node.name};
        }
        if (const auto* list = argument.get<Sequence>())
            return {"[" + joined(list->items, ", ", [this](const Argument& item) { return of(item).text; }) + "]"};
        const std::string text = printArgument(program, argument, "");
        if (argument.get<double>() && !std::isfinite(*argument.get<double>()))
            return {fmt::format("float(\"{}\")", text)};
        const auto* constant = argument.get<Constant>();
        const bool isQuoted = argument.get<std::string>() || (constant && constant->kind == Constant::Kind::Device);
        return {isQuoted ? '"' + text + '"' : text};
    }

    Expression call(const Node& node) const
    {
        const std::span<const NamedArgument> arguments = node.arguments;
        const auto list = [this](std::span<const NamedArgument> some) {
            return joined(some, ", ", [this](const NamedArgument& each) {
                return (each.isKeyword ? each.name + "=" : "") + of(each.value).text;
            });
        };
        if (node.calls(getItemTarget) && arguments.size() == 2)
            return {fmt::format("{}[{}]", of(arguments[0].value).text, of(arguments[1].value).text)};
        const bool isAten = node.operatorName().starts_with("aten.") && !arguments.empty() && !arguments[0].isKeyword;
        std::string_view name = isAten ? split(node.shortOperatorName(), '.').front() : "";
        const CodeOperator* infix = std::ranges::find(codeOperators, name, &CodeOperator::name);
        if (infix != std::end(codeOperators) && !arguments[0].value.get<NodeId>()) // `1.0 / x` would be a reciprocal
            return {fmt::format("torch.{}({})", name, list(arguments))};
        if (infix != std::end(codeOperators) && arguments.size() == 2) {
            return {fmt::format("{} {} {}",
                                of(arguments[0].value).within(std::max(infix->binding, name == "pow" ? 4 : 0)),
                                infix->sign, of(arguments[1].value).within(infix->binding + 1)),
                    infix->binding};
        }
        if (name == "linear" || std::ranges::count(torchFunctions, name) > 0)
            return {fmt::format("{}.{}({})", name == "linear" ? "F" : "torch", name, list(arguments))};
        if (name == "_to_copy" || name == "sym_size")
            name = name == "sym_size" ? "size" : "to";
        else if (std::ranges::count(tensorMethods, name) == 0)
            return {fmt::format("{}({})", node.target, list(arguments))};
        return {fmt::format("{}.{}({})", of(arguments[0].value).within(9), name, list(arguments.subspan(1)))};
    }
};

/// The calls that the step adds, and those that it changes by more than giving them replaced inputs.
std::vector<const Edit*> writtenCalls(const Step& step)
{
    std::map<NodeId, NodeId> replaced;
    for (const Replacement& each : step.replacements)
        replaced[each.from] = each.to;
    std::vector<const Edit*> calls;
    for (const Edit& edit : step.edits) {
        if (!edit.after || !edit.after->isCall())
            continue;
        Node rewired = edit.before ? *edit.before : Node();
        rewired.mapInputs([&](NodeId input) { return replaced.contains(input) ? replaced[input] : input; });
        if (!edit.before || rewired.arguments != edit.after->arguments)
            calls.push_back(&edit);
    }
    return calls;
}

} // namespace

std::string codeOfNode(const Node& node, const Program& program)
{
    const CodeWriter writer{program};
    if (node.op == Node::Op::Output)
        return node.arguments.empty() ? "return" : "return " + writer.of(node.arguments.front().value).text;
    if (node.isCall())
        return node.name + " = " + writer.call(node).text;
    return node.name + (node.attribute.empty() ? "" : " = " + attributeCode(node.attribute));
}

std::string codeOfStep(const Step& step, const Program& after, bool numbersVariables)
{
    const std::vector<const Edit*> calls = writtenCalls(step);
    if (calls.size() + step.replacements.size() > mostNodesInCode)
        return {};
    const auto oldName = [&](NodeId id) {
        const auto edit = std::ranges::find(step.edits, id, &Edit::id);
        return edit != step.edits.end() && edit->before ? edit->before->name
               : after.find(id)                         ? after.node(id).name
                                                        : "_";
    };
    std::map<NodeId, int> reads;
    for (const Edit* edit : calls)
        edit->after->forEachInput([&](NodeId input) { ++reads[input]; });

    CodeWriter writer{after};
    for (const Edit& edit : step.edits) { // the only edit to a weight is that it gets stored transposed
        if (edit.before && edit.after && edit.after->isWeight())
            writer.known[edit.id] = {writer.of(edit.id).text + ".t()"};
    }
    std::vector<std::string> statements;
    for (const Edit* edit : calls) {
        const Node& node = *edit->after;
        const auto replacement = std::ranges::find(step.replacements, edit->id, &Replacement::to);
        const bool replaces = replacement != step.replacements.end();
        const std::string_view operatorWord = split(node.shortOperatorName(), '.').front();
        const bool hasOwnName = node.name.find(operatorWord) == std::string::npos;
        Expression expression = writer.call(node);
        if (replaces || edit->before || hasOwnName || reads[edit->id] != 1
            || expression.text.size() > longestInlinedCode) {
            const std::string name = replaces           ? oldName(replacement->from)
                                     : numbersVariables ? fmt::format("t{}", statements.size() + 1)
                                                        : node.name;
            statements.push_back(name + " = " + expression.text);
            expression = {name};
        }
        writer.known[edit->id] = std::move(expression);
    }
    for (const Replacement& each : step.replacements) {
        if (after.find(each.to) && writer.of(each.to).text != oldName(each.from))
            statements.push_back(oldName(each.from) + " = " + writer.of(each.to).text);
    }
    return statements.empty() && !after.find(step.subject) ? "del " + oldName(step.subject) : joined(statements, "; ");
}

} // namespace passlens
