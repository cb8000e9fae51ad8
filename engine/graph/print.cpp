#include "engine/graph/print.h"

#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {
namespace {

std::string printSequence(const Program& program, const Sequence& sequence, std::string_view sigil)
{
    std::size_t position = 0;
    const std::string items = joined(sequence.items, ", ", [&](const Argument& item) {
        const std::string key = sequence.kind == Sequence::Kind::Dict ? sequence.keys[position++] + ": " : "";
        return key + printArgument(program, item, sigil);
    });
    if (sequence.kind == Sequence::Kind::Tuple)
        return "(" + items + (sequence.items.size() == 1 ? ",)" : ")");
    return sequence.kind == Sequence::Kind::List ? "[" + items + "]" : "{" + items + "}";
}

std::string printCall(const Program& program, const Node& node)
{
    Sequence positional{Sequence::Kind::Tuple};
    Sequence keywords{Sequence::Kind::Dict};
    for (const NamedArgument& argument : node.arguments) {
        (argument.isKeyword ? keywords : positional).items.push_back(argument.value);
        if (argument.isKeyword)
            keywords.keys.push_back(argument.name);
    }
    return fmt::format("(args = {}, kwargs = {})", printSequence(program, positional, "%"),
                       printSequence(program, keywords, "%"));
}

} // namespace

std::string printArgument(const Program& program, const Argument& argument, std::string_view sigil)
{
    if (const auto* node = argument.get<NodeId>())
        return std::string(sigil) + program.node(*node).name;
    if (const auto* flag = argument.get<bool>())
        return *flag ? "True" : "False";
    if (const auto* integer = argument.get<std::int64_t>())
        return std::to_string(*integer);
    if (const auto* number = argument.get<double>())
        return pythonFloat(*number);
    if (const auto* text = argument.get<std::string>())
        return *text;
    if (const auto* dtype = argument.get<DType>())
        return "torch." + dtypeName(*dtype);
    if (const auto* constant = argument.get<Constant>())
        return constant->text;
    if (const auto* sequence = argument.get<Sequence>())
        return printSequence(program, *sequence, sigil);
    return "None";
}

std::string printNode(const Program& program, const Node& node, std::size_t userCount)
{
    if (node.op == Node::Op::Output)
        return "return " + printArgument(program, node.arguments.front().value, "");

    return fmt::format("%{} : [num_users={}] = {}[target={}]{}", node.name, userCount, opNames[indexOf(node.op)],
                       node.target, node.isCall() ? printCall(program, node) : "");
}

std::string printGraph(const Program& program, GraphId graph)
{
    const std::vector<std::vector<NodeId>> users = program.users();
    std::string text = "graph():\n";
    for (const NodeId id : program.graph(graph).nodes)
        text += "    " + printNode(program, program.node(id), users[indexOf(id)].size()) + "\n";
    return text;
}

} // namespace passlens
