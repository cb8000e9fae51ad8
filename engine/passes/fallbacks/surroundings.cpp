#include "engine/passes/fallbacks/surroundings.h"

#include <algorithm>

namespace passlens {

bool isTypeAssertion(const Node& node)
{
    return node.calls("torch.ops.aten._assert_tensor_metadata.default");
}

Surroundings::Surroundings(const Program& program)
    : m_graphs(program)
    , m_source(program.source.get())
    , m_users([users = program.users()](NodeId id) { return users[indexOf(id)]; })
{
}

Surroundings::Surroundings(const Rewriter& rewriter)
    : m_graphs(rewriter)
    , m_source(rewriter.source())
    , m_users([&rewriter](NodeId id) { return std::vector(rewriter.users(id).begin(), rewriter.users(id).end()); })
{
}

std::vector<NodeId> Surroundings::readers(NodeId id) const
{
    std::vector<NodeId> users = m_users(id);
    std::erase_if(users, [this](NodeId user) { return isTypeAssertion(node(user)); });
    return users;
}

Aliases& Surroundings::aliasesIn(GraphId graph)
{
    return m_aliases.try_emplace(graph, m_graphs, graph).first->second;
}

bool Surroundings::isReturned(NodeId id)
{
    const GraphId graph = node(id).graph;
    const Aliases& aliases = aliasesIn(graph);
    const auto [returned, isNew] = m_returned.try_emplace(graph);
    if (isNew)
        node(m_graphs.nodes(graph).back()).forEachInput([&](NodeId each) {
            returned->second.insert(aliases.memoryOf(each));
        });
    return returned->second.contains(aliases.memoryOf(id));
}

void Surroundings::replace(NodeId old, NodeId added)
{
    if (const auto found = m_aliases.find(node(old).graph); found != m_aliases.end())
        found->second.replace(old, added);
}

void Surroundings::merge(NodeId old, NodeId earlier)
{
    const GraphId graph = node(old).graph;
    if (m_returned.contains(graph) && isReturned(old))
        m_returned[graph].insert(aliasesIn(graph).memoryOf(earlier));
}

bool Surroundings::isFixedWeight(NodeId id)
{
    const Node& weight = node(id);
    if (weight.op == Node::Op::Placeholder && weight.graph != GraphId::Top) {
        findNestedWeights();
        return m_nestedWeights->contains(id);
    }
    if (!weight.isWeight() || isWritten(id))
        return false;
    // A functional graph returns the new value of a buffer, and only its signature says so.
    const std::string topic = "The results come as";
    return weight.input != Node::Input::Buffer || !m_source || !m_source->interface.contains(topic)
           || (m_source->interface.at(topic) + ",").find(" of " + weight.attribute + ",") == std::string::npos;
}

void Surroundings::findNestedWeights()
{
    if (m_nestedWeights)
        return;
    m_nestedWeights.emplace();
    for (std::vector pending{GraphId::Top}; !pending.empty();) {
        const std::vector<NodeId> calls = m_graphs.nodes(pending.back());
        pending.pop_back();
        for (const NodeId call : calls) {
            std::vector<GraphId> bodies;
            std::vector<NodeId> operands;
            node(call).forEachInput([&](NodeId input) {
                node(input).body ? bodies.push_back(*node(input).body) : operands.push_back(input);
            });
            if (node(call).body)
                pending.push_back(*node(call).body);
            for (const GraphId body : bodies) { // its inputs are the call's last operands
                std::vector<NodeId> inputs = m_graphs.nodes(body);
                std::erase_if(inputs, [this](NodeId id) { return node(id).op != Node::Op::Placeholder; });
                for (std::size_t back = 1; back <= std::min(inputs.size(), operands.size()); ++back) {
                    if (isFixedWeight(operands[operands.size() - back]))
                        m_nestedWeights->insert(inputs[inputs.size() - back]);
                }
            }
        }
    }
}

} // namespace passlens
