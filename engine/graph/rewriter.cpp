#include "engine/graph/rewriter.h"

#include "engine/graph/step_code.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace passlens {

std::size_t Rewriter::costOfEditing(const Node& node)
{
    constexpr std::size_t manyInputs = 256;
    std::size_t count = 0;
    node.forEachInput([&](NodeId) { ++count; });
    return count > manyInputs ? count : 0;
}

Rewriter::Rewriter(Program program, Progress progress)
    : m_progress(std::move(progress))
    , m_timeline{.initial = program, .everything = program}
    , m_current(std::move(program))
    , m_orders(m_current.graphs.size())
    , m_places(m_current.nodes.size())
    , m_users(m_current.nodes.size())
    , m_names(m_current.graphs.size())
{
    for (std::size_t graph = 0; graph < m_orders.size(); ++graph) {
        for (const NodeId id : m_current.graphs[graph].nodes) {
            m_places[indexOf(id)] = m_orders[graph].insert(m_orders[graph].end(), id);
            node(id).forEachInput([&](NodeId input) {
                std::set<NodeId>& readers = m_users[indexOf(input)];
                readers.insert(readers.end(), id);
            });
        }
    }
}

std::vector<NodeId> Rewriter::nodes(GraphId graph) const
{
    std::vector<NodeId> order;
    for (const NodeId id : m_orders[indexOf(graph)]) {
        if (contains(id))
            order.push_back(id);
    }
    return order;
}

std::vector<GraphId> Rewriter::graphs() const
{
    std::vector<GraphId> ids = m_current.graphIds();
    std::erase_if(ids, [this](GraphId id) { return !contains(m_orders[indexOf(id)].back()); });
    return ids;
}

void Rewriter::beginPass(std::string name)
{
    endStep();
    m_timeline.passes.push_back({std::move(name), m_timeline.steps.size(), m_timeline.steps.size()});
}

void Rewriter::beginStep(NodeId subject, std::string reason)
{
    if (m_timeline.passes.empty())
        throw std::logic_error("a step needs a pass");
    endStep();
    m_progress.report(m_timeline.passes.back().name, indexOf(subject), m_current.nodes.size());
    m_step = Step{m_timeline.passes.size() - 1, subject, std::move(reason)};
}

void Rewriter::endStep()
{
    if (m_step) {
        std::erase_if(m_step->edits, [](const Edit& edit) { return edit.before == edit.after; });
        if (!m_step->edits.empty()) {
            m_step->code = codeOfStep(*m_step, m_current);
            m_timeline.steps.push_back(std::move(*m_step));
            m_timeline.passes.back().end = m_timeline.steps.size();
        }
    }
    m_step.reset();
    m_editOf = decltype(m_editOf)(); // clear() would keep paying for the buckets of one large step
    m_group.reset();
}

void Rewriter::openGroup(std::string label)
{
    const ModulePtr& parent = m_timeline.everything.node(m_step.value().subject).origin.module;
    m_group = std::make_shared<const Module>(Module{parent, std::move(label), {}, true});
}

NodeId Rewriter::insertBefore(NodeId anchor, Node node)
{
    return insert(anchor, m_places[indexOf(anchor)], std::move(node));
}

NodeId Rewriter::insertAfter(NodeId anchor, Node node)
{
    return insert(anchor, std::next(m_places[indexOf(anchor)]), std::move(node));
}

NodeId Rewriter::insert(NodeId anchor, Order::iterator place, Node node)
{
    const auto id = static_cast<NodeId>(m_current.nodes.size());
    node.graph = m_timeline.everything.node(anchor).graph;
    node.name = node.name.empty() ? names(node.graph).claimFor(node.target) : names(node.graph).claim(node.name);
    if (m_group)
        node.origin.module = m_group;

    m_places.push_back(m_orders[indexOf(node.graph)].insert(place, id));
    m_users.emplace_back();
    m_current.nodes.emplace_back();
    m_timeline.everything.nodes.push_back(std::make_shared<const Node>(std::move(node)));
    store(id, m_timeline.everything.nodes.back());
    return id;
}

void Rewriter::setArguments(NodeId id, std::vector<NamedArgument> arguments)
{
    Node changed = node(id);
    changed.arguments = std::move(arguments);
    store(id, std::make_shared<const Node>(std::move(changed)));
}

void Rewriter::setValue(NodeId id, ValuePtr value)
{
    Node changed = node(id);
    changed.value = std::move(value);
    store(id, std::make_shared<const Node>(std::move(changed)));
}

void Rewriter::replaceUses(NodeId from, NodeId to)
{
    for (const NodeId user : std::vector(users(from).begin(), users(from).end())) {
        if (user == to)
            continue;
        Node changed = node(user);
        changed.mapInputs([&](NodeId input) { return input == from ? to : input; });
        store(user, std::make_shared<const Node>(std::move(changed)));
    }
    m_step.value().replacements.push_back({from, to});
}

void Rewriter::erase(NodeId id)
{
    if (!users(id).empty()) {
        throw std::logic_error("cannot erase " + node(id).name + ", which is read by "
                               + joined(users(id), ", ", [this](NodeId user) { return node(user).name; }));
    }
    if (const std::optional<GraphId> body = node(id).body) {
        const std::vector<NodeId> inner = nodes(*body);
        for (auto each = inner.rbegin(); each != inner.rend(); ++each)
            erase(*each);
    }
    store(id, nullptr);
}

void Rewriter::store(NodeId id, NodePtr node)
{
    if (!m_step)
        throw std::logic_error("an edit needs a step");
    NodePtr& slot = m_current.nodes[indexOf(id)];
    m_editingCost += slot && node ? costOfEditing(*node) : 0;
    if (node && m_editingCost > mostEditingCost)
        throw std::overflow_error(fmt::format(
            "{} has {} inputs, and {} edits it too often: the limit is {} million inputs over all such edits",
            node->name, costOfEditing(*node), m_timeline.passes.back().name, mostEditingCost / 1'000'000));
    if (slot)
        slot->forEachInput([&](NodeId input) { m_users[indexOf(input)].erase(id); });
    if (node)
        node->forEachInput([&](NodeId input) { m_users.at(indexOf(input)).insert(id); });

    const auto [place, isFirst] = m_editOf.try_emplace(id, m_step->edits.size());
    if (isFirst)
        m_step->edits.push_back({id, slot});
    else
        m_retired.push_back(slot);
    m_step->edits[place->second].after = node;
    slot = std::move(node);
}

void Rewriter::decline(NodeId id, std::string reason)
{
    m_timeline.passes.back().declined.push_back({id, std::move(reason)});
}

void Rewriter::report(Finding finding)
{
    const auto lasts = [](const Edit& edit) { return edit.before != edit.after; };
    finding.position = m_timeline.steps.size() + (m_step && std::ranges::any_of(m_step->edits, lasts) ? 1 : 0);
    finding.pass = m_timeline.passes.size() - 1;
    m_timeline.findings.push_back(std::move(finding));
}

Names& Rewriter::names(GraphId graph)
{
    std::optional<Names>& names = m_names[indexOf(graph)];
    if (!names) {
        names.emplace();
        for (const NodeId id : m_timeline.initial.graph(graph).nodes)
            names->reserve(m_timeline.initial.node(id).name);
    }
    return *names;
}

Timeline Rewriter::finish() &&
{
    endStep();
    for (std::size_t graph = 0; graph < m_orders.size(); ++graph) {
        m_timeline.everything.graphs[graph].nodes.assign(m_orders[graph].begin(), m_orders[graph].end());
        m_current.graphs[graph].nodes = nodes(static_cast<GraphId>(graph));
    }
    m_current.verify();
    return std::move(m_timeline);
}

} // namespace passlens
