#include "engine/formats/draft.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {

ProgramDraft::ProgramDraft(std::shared_ptr<const Source> source)
    : m_program{.graphs = {{"main"}}, .source = std::move(source)}
{
}

bool ProgramDraft::beginNested(std::string_view name)
{
    const auto waiting = m_attributes.find(std::string(name));
    if (!isComplete() || waiting == m_attributes.end() || waiting->second.empty())
        return false;
    begin(waiting->second.back());
    return true;
}

bool ProgramDraft::beginUnnamed()
{
    std::erase_if(m_called, [this](NodeId id) { return m_nodes[indexOf(id)]->body.has_value(); });
    if (!isComplete() || m_called.empty())
        return false;
    begin(*std::ranges::find(m_called, m_nodes[indexOf(m_called.back())]->graph,
                             [this](NodeId id) { return m_nodes[indexOf(id)]->graph; }));
    return true;
}

bool ProgramDraft::beginInline()
{
    if (m_nodes.empty() || m_nodes.back()->op != Node::Op::GetAttr || m_nodes.back()->body)
        return false;
    m_suspended.emplace_back(m_current, std::move(m_names));
    begin(static_cast<NodeId>(m_nodes.size() - 1));
    return true;
}

void ProgramDraft::begin(NodeId id)
{
    Node& holder = *m_nodes[indexOf(id)];
    std::erase(m_attributes[holder.target], id);
    m_depths.push_back(m_depths[indexOf(holder.graph)] + 1);
    if (m_depths.back() > maxNesting)
        throw Error("graphs are nested more than {} deep", maxNesting);
    holder.body = m_current = static_cast<GraphId>(m_program.graphs.size());
    holder.attribute.clear();
    m_program.graphs.push_back(
        {(holder.graph == GraphId::Top ? "" : m_program.graph(holder.graph).name + ".") + holder.name});
    m_names = decltype(m_names)();
}

const std::string& ProgramDraft::lastName() const
{
    static const std::string none;
    const std::vector<NodeId>& nodes = m_program.graph(m_current).nodes;
    return nodes.empty() ? none : m_nodes[indexOf(nodes.back())]->name;
}

bool ProgramDraft::isComplete() const
{
    const std::vector<NodeId>& nodes = m_program.graph(m_current).nodes;
    return !nodes.empty() && m_nodes[indexOf(nodes.back())]->op == Node::Op::Output;
}

NodeId ProgramDraft::add(Node node)
{
    const auto id = static_cast<NodeId>(m_nodes.size());
    if (isComplete())
        throw Error("'{}' comes after the graph's output", elided(node.name, 100));
    if (node.op == Node::Op::Output && node.arguments.size() != 1)
        throw Error("the output should have one argument");
    if (!node.isCall() && node.op != Node::Op::Output)
        node.arguments.clear(); // an input's default value
    if (node.op != Node::Op::Placeholder)
        node.attribute.clear(); // or it would be matched to a weight
    node.graph = m_current;
    if (node.target.find("higher_order.") != std::string::npos) {
        for (const NamedArgument& argument : node.arguments) { // graphs are never in the list of operands
            if (const auto* input = argument.value.get<NodeId>();
                input && m_nodes[indexOf(*input)]->op == Node::Op::GetAttr)
                m_called.push_back(*input);
        }
    }
    if (node.op == Node::Op::GetAttr) {
        node.input = Node::Input::Constant;
        node.attribute = node.target;
        m_attributes[node.target].push_back(id);
    } else if (node.op == Node::Op::Placeholder && node.graph == GraphId::Top) {
        m_inputs.emplace(node.name, id);
    }
    alias(node.name, id);
    m_program.graphs[indexOf(m_current)].nodes.push_back(id);
    m_nodes.push_back(std::make_shared<Node>(std::move(node)));
    if (!m_suspended.empty() && isComplete()) {
        std::tie(m_current, m_names) = std::move(m_suspended.back());
        m_suspended.pop_back();
    }
    return id;
}

std::optional<NodeId> ProgramDraft::find(std::string_view name) const
{
    const auto found = m_names.find(std::string(name));
    return found == m_names.end() ? std::nullopt : std::optional(found->second);
}

NodeId ProgramDraft::require(std::string_view name) const
{
    const std::optional<NodeId> id = find(name);
    if (!id)
        throw Error("it refers to the missing node '{}'. Is part of the graph left out?", elided(name, 100));
    return *id;
}

Node* ProgramDraft::input(const std::string& name)
{
    const auto found = m_inputs.find(name);
    return found == m_inputs.end() ? nullptr : m_nodes[indexOf(found->second)].get();
}

Program ProgramDraft::finish() &&
{
    if (!isComplete())
        throw Error("the graph is cut short: it has no output");
    m_program.nodes.assign(m_nodes.begin(), m_nodes.end());
    return std::move(m_program);
}

} // namespace passlens
