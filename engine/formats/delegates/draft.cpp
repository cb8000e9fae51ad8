#include "engine/formats/delegates/draft.h"

#include "engine/support/text.h"

namespace passlens::delegates {
namespace {

template <typename Stored, typename As>
Argument fieldAs(const flatbuffers::Table& table, flatbuffers::voffset_t field, bool isList, pte::Budget& budget)
{
    return isList ? budget.list<As>(table.GetPointer<const flatbuffers::Vector<Stored>*>(field))
                  : Argument(static_cast<As>(table.GetField<Stored>(field, 0)));
}

Argument fieldOf(const flatbuffers::Table& table, std::size_t index, flatbuffers::TypeCode type, pte::Budget& budget)
{
    const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(index);
    switch (type.base_type) {
    case flatbuffers::ET_BOOL:
        return fieldAs<std::uint8_t, bool>(table, field, type.is_repeating, budget);
    case flatbuffers::ET_UCHAR:
        return fieldAs<std::uint8_t, std::int64_t>(table, field, type.is_repeating, budget);
    case flatbuffers::ET_INT:
        return fieldAs<std::int32_t, std::int64_t>(table, field, type.is_repeating, budget);
    case flatbuffers::ET_UINT:
        return fieldAs<std::uint32_t, std::int64_t>(table, field, type.is_repeating, budget);
    case flatbuffers::ET_FLOAT:
        return fieldAs<float, double>(table, field, type.is_repeating, budget);
    case flatbuffers::ET_STRING:
        return budget.text(table.GetPointer<const flatbuffers::String*>(field));
    default:
        throw std::logic_error("a delegate's schema has an option of a type that cannot be shown");
    }
}

} // namespace

std::vector<NamedArgument> Draft::fieldsOf(const void* table, int member, const flatbuffers::TypeTable& members)
{
    const std::size_t place =
        members.values ? std::find(members.values, members.values + members.num_elems, member) - members.values
                       : member;
    std::vector<NamedArgument> fields;
    if (!table || member == 0 || place >= members.num_elems)
        return fields;
    const flatbuffers::TypeTable& type = *members.type_refs[members.type_codes[place].sequence_ref]();
    budget.spend(4 * type.num_elems);
    for (std::size_t i = 0; i < type.num_elems; ++i)
        fields.push_back({type.names[i],
                          fieldOf(*static_cast<const flatbuffers::Table*>(table), i, type.type_codes[i], budget),
                          true});
    return fields;
}

NodeId Draft::add(Node node)
{
    budget.spend(48 + node.target.size());
    Program& program = m_inside.program;
    const auto id = static_cast<NodeId>(program.nodes.size());
    node.name = node.name.empty() ? m_names.claimFor(node.target) : m_names.claim(node.name);
    program.graphs.resize(1, {"main"});
    if (node.op == Node::Op::Placeholder)
        node.target = node.name;
    (node.op == Node::Op::Placeholder ? program.graphs[0].nodes : m_others).push_back(id);
    program.nodes.push_back(std::make_shared<const Node>(std::move(node)));
    return id;
}

std::optional<NodeId> Draft::find(std::int64_t tensor) const
{
    const auto found = m_writers.find(tensor);
    return found == m_writers.end() ? std::nullopt : std::optional(found->second);
}

NodeId Draft::addInput(std::int64_t tensor, ValuePtr value)
{
    return m_writers[tensor] = add({.op = Node::Op::Placeholder, .name = "input", .value = std::move(value)});
}

NodeId Draft::addWeight(std::int64_t tensor, pte::Weight weight)
{
    weight.node = add({.op = Node::Op::Placeholder,
                       .name = "constant",
                       .value = weight.value,
                       .input = Node::Input::Constant,
                       .attribute = "constant"});
    return m_writers[tensor] = m_inside.weights.emplace_back(std::move(weight)).node;
}

void Draft::addScales(NodeId weight, pte::Weight scales)
{
    scales.node = weight;
    scales.isScales = true;
    m_inside.weights.push_back(std::move(scales));
}

void Draft::addCall(std::string_view prefix, Node node, const std::vector<Result>& results)
{
    noteOperator(node.target);
    const std::string_view stem = pte::stemOf(node.target);
    node.name = lowerCase(stem.starts_with("XNN") ? stem.substr(3) : stem);
    std::ranges::replace_if(node.name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
    node.target = fmt::format("{}.{}", prefix, node.target);
    std::vector<ValuePtr> values;
    values.reserve(results.size());
    for (const Result& result : results)
        values.push_back(result.second);
    node.value = values.size() == 1 ? values.front() : values.empty() ? Value::none() : Value::tuple(values);
    const Origin origin = node.origin;
    const NodeId id = m_inside.calls.emplace_back(add(std::move(node)));
    for (std::size_t i = 0; i < results.size(); ++i)
        m_writers[results[i].first] = results.size() == 1
                                          ? id
                                          : add({.target = std::string(getItemTarget),
                                                 .arguments = {{"a", id}, {"b", static_cast<std::int64_t>(i)}},
                                                 .value = values[i],
                                                 .origin = origin});
}

void Draft::addOutput(std::vector<Argument> results)
{
    add({.op = Node::Op::Output,
         .target = "output",
         .arguments = {{"", Sequence{Sequence::Kind::Tuple, std::move(results)}}}});
}

Inside Draft::finish() &&
{
    std::ranges::copy(m_others, std::back_inserter(m_inside.program.graphs[0].nodes));
    return std::move(m_inside);
}

} // namespace passlens::delegates
