// Turns the module stacks of a list of nodes into a tree of groups, each small enough for Graphviz.
//
// A group is always a slice of the execution order, so no edge can leave a group and come back, and a folded graph
// has no cycles. The tree is first drafted from the stacks and then tidied from the leaves up: modules of a node or
// two dissolve, numbered siblings of one class gather into a repeat, and what is still too long is cut into runs.

#include "engine/layout/grouping.h"

#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace passlens {
namespace {

constexpr std::size_t smallestModule = 3;
constexpr std::size_t smallestRepeat = 3;
constexpr std::size_t smallestPlumbing = 8;
constexpr std::size_t longestGroup = 100;
constexpr std::size_t runLength = 30;
/// Up to this many inputs stay outside the runs, where they are seen first.
constexpr std::size_t looseInputs = 12;

struct Draft {
    std::optional<NodeId> node; ///< of a leaf
    Group::Kind kind = Group::Kind::Root;
    const Module* module = nullptr;
    std::string title;
    std::vector<Draft> children;
};

using Drafts = std::vector<Draft>;
using Stack = std::vector<const Module*>;

Stack stackOf(const Module* module)
{
    Stack stack;
    for (; module; module = module->parent.get())
        stack.push_back(module);
    std::ranges::reverse(stack);
    return stack;
}

/// Each file and each export has Module objects of its own, so across those only the path tells.
std::size_t sharedLength(const Stack& a, const Stack& b, bool goesByPath)
{
    const auto isSame = [&](const Module* one, const Module* other) {
        return one == other || (goesByPath && one->path == other->path);
    };
    return std::ranges::mismatch(a, b, isSame).in1 - a.begin();
}

Draft gathered(Group::Kind kind, Drafts::iterator first, Drafts::iterator last)
{
    return {.kind = kind, .children = Drafts(std::make_move_iterator(first), std::make_move_iterator(last))};
}

/// "layers." for "layers.12". Empty unless the draft is a module with a number at the end of its path.
std::string_view stemOf(const Draft& draft)
{
    if (draft.kind != Group::Kind::Module)
        return {};
    const std::string_view path = draft.module->path;
    const std::size_t length = path.find_last_not_of("0123456789") + 1;
    return length == path.size() ? "" : length == 0 ? "." : path.substr(0, length);
}

class TreeBuilder {
public:
    explicit TreeBuilder(Outline& outline)
        : m_outline(outline)
        , m_program(outline.program)
    {
    }

    void build()
    {
        Draft root = draftGraph(GraphId::Top, {});
        tidy(root);
        store(root, GroupId::Root, "");
    }

private:
    /// A chip lies on an edge, whichever module it claims.
    bool hasModule(NodeId id) const
    {
        const Node& node = m_program.node(id);
        return node.origin.module && (m_outline.entry(id).role != Role::Chip || !m_outline.timeline->isComparison)
               && !node.isWeight()
               && (node.op != Node::Op::CallModule || !node.target.starts_with("activation_post_process"));
    }

    /// `outer` is the stack of the call that holds a nested graph, which its nodes need not repeat.
    Draft draftGraph(GraphId graph, const Stack& outer) const
    {
        std::vector<NodeId> nodes = m_program.graph(graph).nodes;
        std::erase_if(nodes, [&](NodeId id) {
            return m_outline.entry(id).role == Role::Row || m_outline.entry(id).role == Role::InChip;
        });

        const bool goesByPath = m_outline.timeline->isComparison;
        Draft root;
        std::vector<Draft*> open{&root};
        Stack previous;
        std::size_t next = 0; // the next node that has a module
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            while (next < nodes.size() && (next < i || !hasModule(nodes[next])))
                ++next;
            const Node& node = m_program.node(nodes[i]);
            const Stack whole =
                stackOf(next < nodes.size() ? m_program.node(nodes[next]).origin.module.get() : nullptr);
            Stack stack(whole.begin() + sharedLength(whole, outer, goesByPath), whole.end());
            const std::size_t shared = sharedLength(stack, previous, goesByPath);
            if (next != i) // a node without a module, such as an assertion, does not split the module around it
                stack.resize(shared);

            open.resize(shared + 1);
            for (const Module* module : std::span(stack).subspan(shared)) {
                const auto kind = module->isReplacement ? Group::Kind::Replacement : Group::Kind::Module;
                open.push_back(&open.back()->children.emplace_back(Draft{.kind = kind, .module = module}));
            }
            Draft& added =
                open.back()->children.emplace_back(node.body ? draftGraph(*node.body, whole) : Draft{nodes[i]});
            if (node.body) {
                added.kind = Group::Kind::Nested;
                added.title = node.name;
            }
            previous = std::move(stack);
        }
        return root;
    }

    void tidy(Draft& draft) const
    {
        Drafts kept;
        for (Draft& child : draft.children) {
            if (!child.node)
                tidy(child);
            const bool isFlat =
                std::ranges::all_of(child.children, [](const Draft& each) { return each.node.has_value(); });
            const bool onlyWraps = child.children.size() == 1 && stemOf(child).empty();
            if (child.kind == Group::Kind::Module && (onlyWraps || (isFlat && child.children.size() < smallestModule)))
                std::ranges::move(child.children, std::back_inserter(kept));
            else
                kept.push_back(std::move(child));
        }
        draft.children = withRepeats(std::move(kept));
        if (std::ranges::count(draft.children, Group::Kind::Repeat, &Draft::kind) > 0)
            gatherPlumbing(draft);
        cutIntoRuns(draft);
    }

    Drafts withRepeats(Drafts drafts) const
    {
        Drafts result;
        for (auto first = drafts.begin(); first != drafts.end();) {
            auto last = first + 1;
            std::size_t count = 1;
            for (auto each = last; !stemOf(*first).empty() && each != drafts.end(); ++each) {
                if (each->node) // nodes between the calls belong to the repeat
                    continue;
                if (stemOf(*each) != stemOf(*first) || each->module->type != first->module->type)
                    break;
                last = each + 1;
                ++count;
            }
            if (count < smallestRepeat) {
                result.push_back(std::move(*first++));
                continue;
            }
            Draft& repeat = result.emplace_back(gathered(Group::Kind::Repeat, first, last));
            repeat.title = fmt::format("×{}", count);
            repeat.module = repeat.children.front().module;
            cutIntoRuns(repeat);
            first = last;
        }
        return result;
    }

    /// Around a stack of layers, a module's own long stretches make masks and positions. Left loose, they would
    /// push the architecture off the screen.
    void gatherPlumbing(Draft& draft) const
    {
        const auto isOwn = [&](const Draft& each) {
            const Node* node = each.node ? &m_program.node(*each.node) : nullptr;
            return node && node->isCall()
                   && (node->origin.module.get() == draft.module
                       || (draft.module && node->origin.modulePath() == draft.module->path));
        };
        Drafts result;
        for (auto first = draft.children.begin(); first != draft.children.end();) {
            const auto last = std::find_if_not(first, draft.children.end(), isOwn);
            if (last - first >= std::ptrdiff_t{smallestPlumbing})
                cutIntoRuns(result.emplace_back(gathered(Group::Kind::Run, std::exchange(first, last), last)));
            else
                result.push_back(std::move(*first++));
        }
        draft.children = std::move(result);
    }

    void cutIntoRuns(Draft& draft) const
    {
        const auto is = [&](const Draft& each, Node::Op op) {
            return each.node && m_program.node(*each.node).op == op;
        };
        while (draft.children.size() > longestGroup) {
            Drafts& all = draft.children;
            auto first = all.begin();
            while (first - all.begin() < std::ptrdiff_t{looseInputs} && is(*first, Node::Op::Placeholder))
                ++first;
            const auto last = all.end() - (is(all.back(), Node::Op::Output) ? 1 : 0);

            Drafts cut(std::make_move_iterator(all.begin()), std::make_move_iterator(first));
            while (first != last) {
                auto stop = last - first < std::ptrdiff_t{runLength * 3 / 2} ? last : first + runLength;
                for (int moved = 0; moved < 4 && stop != last && (isNew(*stop) || isNew(*(stop - 1))); ++moved)
                    ++stop; // keeps a replaced node and its replacement together
                cut.push_back(gathered(Group::Kind::Run, first, stop));
                first = stop;
            }
            std::move(last, all.end(), std::back_inserter(cut));
            all = std::move(cut);
        }
    }

    bool isNew(const Draft& draft) const
    {
        return draft.node ? !m_outline.timeline->isComparison && !m_outline.timeline->initial.find(*draft.node)
                          : draft.kind == Group::Kind::Replacement;
    }

    /// What a draft's first or last part is called, with `base` taken off the front of a module's path.
    std::string endName(const Draft& draft, bool isFirst, const std::string& base) const
    {
        if (draft.node)
            return m_program.node(*draft.node).name;
        if (draft.kind == Group::Kind::Run || draft.kind == Group::Kind::Repeat)
            return endName(isFirst ? draft.children.front() : draft.children.back(), isFirst, base);
        if (!draft.module)
            return draft.title;
        const std::string& path = draft.module->path;
        return draft.kind == Group::Kind::Module && path.starts_with(base + ".") ? path.substr(base.size() + 1) : path;
    }

    void store(const Draft& draft, GroupId parent, const std::string& base)
    {
        const auto id = static_cast<GroupId>(m_outline.groups.size());
        Group group{draft.kind, parent, endName(draft, true, base)};
        if (draft.kind == Group::Kind::Run || draft.kind == Group::Kind::Repeat)
            group.title += " … " + endName(draft, false, base);
        if (draft.module)
            group.detail = lastPart(draft.module->type, '.');
        if (draft.kind == Group::Kind::Repeat)
            group.detail += " " + draft.title;
        group.key =
            fmt::format("{}/{}", indexOf(draft.kind), draft.kind == Group::Kind::Module ? draft.module->path : base);
        group.key += fmt::format("/{}", m_keyCounts[group.key]++);
        group.begin = m_outline.order.size();
        m_outline.groups.emplace_back();

        for (const Draft& child : draft.children) {
            if (!child.node) {
                group.members.push_back({.group = static_cast<GroupId>(m_outline.groups.size())});
                store(child, id, draft.kind == Group::Kind::Module ? draft.module->path : base);
                continue;
            }
            const auto place = static_cast<Place>(m_outline.order.size());
            group.members.push_back({place});
            m_outline.entries[indexOf(*child.node)].place = place;
            m_outline.order.push_back(*child.node);
            m_outline.groupAt.push_back(id);
        }
        group.end = m_outline.order.size();
        m_outline.groups[indexOf(id)] = std::move(group);
    }

    Outline& m_outline;
    const Program& m_program;
    std::unordered_map<std::string, std::size_t> m_keyCounts;
};

} // namespace

void buildGroups(Outline& outline)
{
    TreeBuilder(outline).build();
}

} // namespace passlens
