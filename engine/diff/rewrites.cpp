// Removed and added nodes that touch one another, or that stand in the same argument of a surviving node, form one
// rewrite. A survivor that reads several rewrites does not join them: it is rewired once in each. A new dtype or shape
// belongs to the rewrite of the input that it came from, so a change that spreads is one step with one cause.
//
// What several layers share, such as a mask, would join their rewrites into one. So it is added in a step before
// them, and removed in a step after them.

#include "engine/diff/rewrites.h"

#include "engine/diff/changes.h"
#include "engine/diff/fingerprints.h"
#include "engine/diff/titles.h"
#include "engine/graph/quantization.h"
#include "engine/graph/rules.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

namespace passlens {
namespace {

/// A node with more rewired arguments than this joins their rewrites, which spares a copy of it for each.
constexpr std::size_t mostSeparateRewirings = 16;

/// Whether the later version has nothing that the earlier one lacks.
bool looksTheSame(const Node& a, const Node& b)
{
    const auto path = [](const Node& node) { return node.origin.module ? node.origin.module->path : std::string(); };
    return a.name == b.name && a.target == b.target && a.op == b.op && a.arguments == b.arguments
           && a.origin.handle == b.origin.handle && a.origin.isUnquantized == b.origin.isUnquantized
           && path(a) == path(b) && (a.value == b.value || a.value->text() == b.value->text());
}

/// Whether two modules are the same part of different layers: "layers.0.attention" and "layers.1.attention".
bool areSiblings(const Node& a, const Node& b)
{
    const auto withoutNumbers = [](std::string path) {
        std::erase_if(path, [](char letter) { return letter >= '0' && letter <= '9'; });
        return path;
    };
    const std::string one = a.origin.modulePath();
    const std::string other = b.origin.modulePath();
    return one != other && withoutNumbers(one) == withoutNumbers(other);
}

/// Tells whether a matched node is known to be the same one, so that another type is a change and not a bad match.
class Identities {
public:
    Identities(const Program& before, const Program& after)
    {
        for (const Program* program : {&before, &after}) {
            for (const NodePtr& node : program->nodes) {
                if (node && node->origin.stackTrace)
                    ++m_counts[keyOf(*node)];
            }
        }
    }

    bool isSure(const Node& before, const Node& after, const Changes& changes) const
    {
        if (after.isWeight())
            return !lastingName(after).empty() && lastingName(before) == lastingName(after);
        if (!after.isCall() || (!changes.isRewired && !changes.constants))
            return true;
        if (after.isBookkeeping() || after.isDelegate())
            return false;
        if (!before.origin.stackTrace || !after.origin.stackTrace)
            return true; // a printed graph has only its structure
        // It is the only call of its operator that its line makes, on either side.
        return keyOf(before) == keyOf(after) ? m_counts.at(keyOf(after)) == 2 : before.name == after.name;
    }

private:
    static std::uint64_t keyOf(const Node& node)
    {
        const Origin& origin = node.origin;
        return hashedText(hashedText(hashedText(0, *origin.stackTrace), origin.modulePath()), node.operatorName());
    }

    std::unordered_map<std::uint64_t, std::size_t> m_counts;
};

class Grouper {
public:
    Grouper(const Program& before, const Program& after, const std::vector<NodeId>& order)
        : m_before(before)
        , m_after(after)
        , m_order(order)
        , m_leaders(after.nodes.size())
        , m_isShared(after.nodes.size())
        , m_causes(after.nodes.size())
    {
        std::iota(m_leaders.begin(), m_leaders.end(), 0);
    }

    Rewrites run(bool outputsOnly) &&
    {
        findShared();
        for (const NodeId id : m_order) {
            if (isKept(id))
                compare(id);
            else
                joinNeighbours(id);
        }
        for (int phase = 0; phase < 3; ++phase) {
            for (const NodeId id : m_order) { // steps come in the order of their first nodes
                if (phaseOf(id) != phase)
                    continue;
                if (!isKept(id))
                    stepOf(id).edits.push_back(
                        {id, m_before.find(id) ? m_before.nodes[indexOf(id)] : nullptr, m_after.nodes[indexOf(id)]});
                else if (m_changed.contains(id))
                    addEdits(id);
            }
        }
        describeSteps();
        reportCauses(outputsOnly);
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
    /// Whether the node comes or goes in the rewrite of those around it.
    bool isOwn(NodeId id) const { return !isKept(id) && !m_isShared[indexOf(id)]; }
    int phaseOf(NodeId id) const { return !m_isShared[indexOf(id)] ? 1 : m_after.find(id) ? 0 : 2; }
    void join(NodeId a, NodeId b)
    {
        if (phaseOf(a) == phaseOf(b))
            m_leaders[leader(a)] = leader(b);
    }

    /// Marks the added and removed nodes that several layers read, with the added or removed ones that lead to them.
    void findShared()
    {
        std::vector<const Node*> readers(m_isShared.size());
        for (auto id = m_order.rbegin(); id != m_order.rend(); ++id) {
            if (isKept(*id))
                continue;
            const Node& node = (m_before.find(*id) ? m_before : m_after).node(*id);
            node.forEachInput([&](NodeId input) {
                const Node* other = std::exchange(readers[indexOf(input)], &node);
                if (!isKept(input) && node.graph == GraphId::Top
                    && (m_isShared[indexOf(*id)] || (other && areSiblings(*other, node))))
                    m_isShared[indexOf(input)] = true;
            });
        }
        // A nested graph comes and goes with the node that stands for it.
        const auto holdsGraph = [&](NodeId id) {
            return m_isShared[indexOf(id)] && (m_before.find(id) ? m_before : m_after).node(id).body;
        };
        if (std::ranges::any_of(m_order, holdsGraph))
            m_isShared.assign(m_isShared.size(), false);
    }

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
            if (!looksTheSame(before, after))
                m_result.renames.push_back({id, m_before.nodes[indexOf(id)], m_after.nodes[indexOf(id)]});
            return;
        }

        const std::vector<NodeId> old = inputsOf(before);
        const std::vector<NodeId> now = inputsOf(after);
        Changed& changed = m_changed[id];
        for (std::size_t slot = 0; old.size() == now.size() && slot < old.size(); ++slot) {
            if (old[slot] == now[slot])
                continue;
            if (isOwn(old[slot]) && isOwn(now[slot]))
                join(old[slot], now[slot]);
            changed.slots.emplace_back(slot, isOwn(old[slot]) ? old[slot] : isOwn(now[slot]) ? now[slot] : id);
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
                next = std::make_shared<Node>(std::move(partial));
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

    /// Some backends take the dequantize nodes away, and let the operator compute on the integers.
    bool isQuantizedInPlace(NodeId id) const
    {
        return !isFloatingPoint(m_after.node(id).value->dtype)
               && std::ranges::any_of(inputsOf(m_before.node(id)),
                                      [this](NodeId input) { return isDequantize(m_before.node(input)); });
    }

    void reportCauses(bool outputsOnly)
    {
        if (m_affected.empty())
            return;
        const Identities identities(m_before, m_after);
        std::set<NodeId> reachesOutput;
        for (const NodeId result : inputsOf(m_after.node(m_after.graph().nodes.back()))) {
            if (m_causes[indexOf(result)])
                reachesOutput.insert(*m_causes[indexOf(result)]);
        }
        for (const NodeId id : m_order) {
            if (m_causes[indexOf(id)] != id)
                continue;
            const Node& before = m_before.node(id);
            const Node& after = m_after.node(id);
            const Changes changes = changesBetween(before, after);
            if (!identities.isSure(before, after, changes)
                || ((outputsOnly || isQuantizedInPlace(id)) && !reachesOutput.contains(id)))
                continue;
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
            // ExecuTorch's QuantizeInputs does that on request.
            const bool isQuantizedInput = after.op == Node::Op::Placeholder && !after.isWeight()
                                          && before.value->dtype == DType::Float32
                                          && (after.value->dtype == DType::Int8 || after.value->dtype == DType::UInt8
                                              || after.value->dtype == DType::Int16);
            m_result.findings.push_back({isDtype         ? rules::dtypeChange
                                         : changes.shape ? rules::shapeChange
                                                         : rules::layoutChange,
                                         isDtype && !isQuantizedInput ? Severity::Warning : Severity::Note, id,
                                         std::move(message), stepIndex(id) + 1});
        }
    }

    const Program& m_before;
    const Program& m_after;
    const std::vector<NodeId>& m_order;
    std::vector<std::size_t> m_leaders; ///< by node, a union-find forest of rewrites
    std::vector<bool> m_isShared; ///< by node
    std::vector<std::optional<NodeId>> m_causes; ///< by node with a new type, the first such node above it
    std::map<NodeId, std::size_t> m_affected; ///< by cause
    std::map<NodeId, Changed> m_changed;
    std::map<std::size_t, std::size_t> m_stepOf; ///< by leader
    Rewrites m_result;
};

} // namespace

Rewrites findRewrites(const Program& before, const Program& after, const std::vector<NodeId>& order, bool outputsOnly)
{
    return Grouper(before, after, order).run(outputsOnly);
}

} // namespace passlens
