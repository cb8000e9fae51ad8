// Removed and added nodes that touch one another, or that stand in the same argument of a surviving node, form one
// rewrite. A survivor that reads several rewrites does not join them: it is rewired once in each. A new dtype or shape
// belongs to the rewrite of the input that it came from, so a change that spreads is one step with one cause.

#include "engine/diff/rewrites.h"

#include "engine/diff/changes.h"
#include "engine/diff/titles.h"
#include "engine/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace passlens {
namespace {

/// A node with more rewired arguments than this joins their rewrites, which spares a copy of it for each.
constexpr std::size_t mostSeparateRewirings = 16;

/// Whether the later version has nothing that the earlier one lacks.
bool looksTheSame(const Node& a, const Node& b)
{
    const auto path = [](const Node& node) { return node.origin.module ? node.origin.module->path : std::string(); };
    return a.name == b.name && a.target == b.target && a.op == b.op && a.arguments == b.arguments && path(a) == path(b)
           && (a.value == b.value || a.value->text() == b.value->text());
}

class Grouper {
public:
    Grouper(const Program& before, Program& after, const std::vector<NodeId>& order)
        : m_before(before)
        , m_after(after)
        , m_order(order)
        , m_leaders(after.nodes.size())
        , m_causes(after.nodes.size())
    {
        std::iota(m_leaders.begin(), m_leaders.end(), 0);
    }

    Rewrites run() &&
    {
        for (const NodeId id : m_order) {
            if (isKept(id))
                compare(id);
            else
                joinNeighbours(id);
        }
        for (const NodeId id : m_order) { // steps come in the order of their first nodes
            if (!isKept(id))
                stepOf(id).edits.push_back(
                    {id, m_before.find(id) ? m_before.nodes[indexOf(id)] : nullptr, m_after.nodes[indexOf(id)]});
            else if (m_changed.contains(id))
                addEdits(id);
        }
        describeSteps();
        reportCauses();
        return std::move(m_result);
    }

private:
    /// A survivor that differs. Each slot is an argument that now reads another node, with a node of its rewrite.
    struct Changed {
        std::vector<std::pair<std::size_t, NodeId>> slots;
        bool isWhole = false; ///< it changes in one step
    };

    bool isKept(NodeId id) const { return m_before.find(id) && m_after.find(id); }
    std::size_t leader(NodeId id)
    {
        std::size_t index = indexOf(id);
        while (m_leaders[index] != index)
            index = m_leaders[index] = m_leaders[m_leaders[index]];
        return index;
    }
    void join(NodeId a, NodeId b) { m_leaders[leader(a)] = leader(b); }

    std::size_t stepIndex(NodeId id)
    {
        const auto [place, isNew] = m_stepOf.try_emplace(leader(id), m_result.steps.size());
        if (isNew)
            m_result.steps.push_back({.subject = id});
        return place->second;
    }
    Step& stepOf(NodeId id) { return m_result.steps[stepIndex(id)]; }

    void joinNeighbours(NodeId id)
    {
        const Program& program = m_before.find(id) ? m_before : m_after;
        const Node& node = program.node(id);
        for (const NodeId other : node.body ? program.graph(*node.body).nodes : inputsOf(node)) {
            if (!isKept(other))
                join(id, other);
        }
    }

    void compare(NodeId id)
    {
        const Node& before = m_before.node(id);
        const Node& after = m_after.node(id);
        const Changes changes = changesBetween(before, after);
        if (!changes.any() && !changes.isRewired) {
            if (looksTheSame(before, after))
                m_after.nodes[indexOf(id)] = m_before.nodes[indexOf(id)];
            else
                m_result.renames.push_back({id, m_before.nodes[indexOf(id)], m_after.nodes[indexOf(id)]});
            return;
        }

        const std::vector<NodeId> old = inputsOf(before);
        const std::vector<NodeId> now = inputsOf(after);
        Changed& changed = m_changed[id];
        for (std::size_t slot = 0; old.size() == now.size() && slot < old.size(); ++slot) {
            if (old[slot] == now[slot])
                continue;
            if (!isKept(old[slot]) && !isKept(now[slot]))
                join(old[slot], now[slot]);
            changed.slots.emplace_back(slot, !isKept(old[slot]) ? old[slot] : !isKept(now[slot]) ? now[slot] : id);
        }
        changed.isWhole = changes.any() || old.size() != now.size() || changed.slots.size() > mostSeparateRewirings;
        for (const std::vector<NodeId>* inputs : {&old, &now}) {
            for (const NodeId input : *inputs) {
                if (changed.isWhole && !isKept(input))
                    join(id, input);
            }
        }
        if (changes.dtype || changes.shape || changes.layout)
            traceCause(id, now);
    }

    /// The first node with a new type is the cause. It may lie beyond nodes that were added.
    void traceCause(NodeId id, std::vector<NodeId> inputs)
    {
        constexpr std::size_t farthest = 64;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (const std::optional<NodeId> cause = m_causes[indexOf(inputs[i])]) {
                m_causes[indexOf(id)] = cause;
                ++m_affected[*cause];
                return join(id, inputs[i]);
            }
            if (!isKept(inputs[i]) && inputs.size() < farthest)
                std::ranges::copy(inputsOf(m_after.node(inputs[i])), std::back_inserter(inputs));
        }
        m_causes[indexOf(id)] = id;
        m_affected[id] = 0;
    }

    void addEdits(NodeId id)
    {
        const Changed& changed = m_changed[id];
        NodePtr current = m_before.nodes[indexOf(id)];
        const std::vector<NodeId> now = inputsOf(m_after.node(id));
        std::vector<NodeId> inputs = inputsOf(*current);

        std::map<std::size_t, std::vector<std::size_t>> slotsByStep;
        if (changed.isWhole)
            slotsByStep[stepIndex(id)];
        for (const auto& [slot, member] : changed.slots)
            slotsByStep[stepIndex(changed.isWhole ? id : member)].push_back(slot);
        for (const auto& [index, slots] : slotsByStep) {
            Step& step = m_result.steps[index];
            for (const std::size_t slot : slots) {
                if (!isKept(inputs[slot]))
                    step.replacements.push_back({inputs[slot], now[slot]});
                inputs[slot] = now[slot];
            }
            NodePtr next = m_after.nodes[indexOf(id)];
            if (index != slotsByStep.rbegin()->first) {
                Node partial = *next;
                partial.mapInputs([&, slot = 0](NodeId) mutable { return inputs[slot++]; });
                next = std::make_shared<const Node>(std::move(partial));
            }
            step.edits.push_back({id, std::exchange(current, next), next});
        }
    }

    void describeSteps()
    {
        std::map<std::string, std::size_t> counts;
        for (Step& step : m_result.steps) {
            if (!step.replacements.empty())
                step.subject = step.replacements.front().from;
            ++counts[step.title = titleOf(step)];
        }
        for (Step& step : m_result.steps)
            step.reason = step.title + (counts[step.title] > 1 ? fmt::format(" ({} times).", counts[step.title]) : ".");
    }

    void reportCauses()
    {
        for (const NodeId id : m_order) {
            if (m_causes[indexOf(id)] != id)
                continue;
            const Node& before = m_before.node(id);
            const Node& after = m_after.node(id);
            const Changes changes = changesBetween(before, after);
            const bool isDtype = changes.dtype;
            const auto text = [&](const Value& value) {
                return isDtype || changes.shape ? value.text() : value.layout().empty() ? "contiguous" : value.layout();
            };
            std::string message =
                fmt::format("{} was {} and is now {}.", after.name, text(*before.value), text(*after.value));
            if (m_affected[id] > 0)
                message +=
                    fmt::format(" It is the cause of the change in {} after it.", counted(m_affected[id], "node"));
            if (std::string& reason = stepOf(id).reason; reason.size() < 300)
                reason += " " + message;
            m_result.findings.push_back({isDtype         ? "dtype-change"
                                         : changes.shape ? "shape-change"
                                                         : "layout-change",
                                         isDtype ? Severity::Warning : Severity::Note, id, std::move(message),
                                         stepIndex(id) + 1});
        }
    }

    const Program& m_before;
    Program& m_after;
    const std::vector<NodeId>& m_order;
    std::vector<std::size_t> m_leaders; ///< by node, a union-find forest of rewrites
    std::vector<std::optional<NodeId>> m_causes; ///< by node with a new type, the first such node above it
    std::map<NodeId, std::size_t> m_affected; ///< by cause
    std::map<NodeId, Changed> m_changed;
    std::map<std::size_t, std::size_t> m_stepOf; ///< by leader
    Rewrites m_result;
};

} // namespace

Rewrites findRewrites(const Program& before, Program& after, const std::vector<NodeId>& order)
{
    return Grouper(before, after, order).run();
}

} // namespace passlens
