// Decides what a scene holds: its items, their cards and marks, and the edges between them. arrangement.cpp then
// says where it all goes.

#include "engine/layout/layouter.h"

#include "engine/layout/arrangement.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <utility>

namespace passlens {
namespace {

constexpr Side eachSide[] = {Side::Before, Side::After};

/// By place, whether some step edits that node or a neighbour of it.
std::vector<bool> nearChanges(const Outline& outline)
{
    std::vector<bool> isEdited(outline.order.size());
    std::vector<bool> isNear(outline.order.size());
    for (const Step& step : outline.steps()) {
        for (const Edit& edit : step.edits) {
            const Place place = outline.entry(edit.id).place;
            if (place == nowhere)
                continue;
            isNear[place] = true;
            if (edit.before && edit.after && edit.id != step.subject) // rewired, so a neighbour itself
                continue;
            isEdited[place] = true;
            outline.forEachSource(outline.program, edit.after ? *edit.after : *edit.before,
                                  [&](Place source) { isNear[source] = true; });
        }
    }
    for (Place place = 0; place < outline.order.size(); ++place) {
        outline.forEachSource(outline.program, outline.program.node(outline.order[place]),
                              [&](Place source) { isNear[place] = isNear[place] || isEdited[source]; });
    }
    return isNear;
}

class SceneBuilder {
public:
    SceneBuilder(Scene& scene, const Folding& folding, std::unordered_map<const Node*, CardPtr>& cards)
        : m_scene(scene)
        , m_outline(*scene.outline)
        , m_comparison(*scene.comparison)
        , m_folding(folding)
        , m_cards(cards)
    {
    }

    void build(bool changesOnly)
    {
        const std::vector<bool> isWanted = changesOnly ? nearChanges(m_outline) : std::vector<bool>();
        m_totals.resize(m_outline.order.size() + 1);
        m_sides.resize(m_outline.order.size());
        for (Place place = 0; place < m_outline.order.size(); ++place) {
            const NodeId id = m_outline.order[place];
            for (const Side side : eachSide) {
                if (m_comparison.program(side).find(id) && (!changesOnly || isWanted[place]))
                    m_sides[place].add(Sides::only(side));
            }
            m_totals[place + 1] = m_totals[place];
            m_totals[place + 1][indexOf(m_comparison.mark(id))] += m_sides[place].bits != 0 ? 1 : 0;
        }
        m_scene.leafAt.resize(m_outline.order.size());
        addGroup(GroupId::Root, 0);
        addEdges();
        labelFoldedGroups();
    }

private:
    using Counts = std::array<std::uint32_t, 4>; ///< by mark

    Scene::Index add(Scene::Item item)
    {
        const auto index = static_cast<Scene::Index>(m_scene.items.size());
        if (index > 0)
            m_scene.items[item.parent].children.push_back(index);
        for (Place place = item.begin; !item.isOpen && place < item.end; ++place) {
            m_scene.leafAt[place] = m_sides[place].bits != 0 ? index : 0;
            if (const Step* step = item.mark == Mark::None ? nullptr : m_comparison.cause(m_outline.order[place]))
                item.pass = step->pass;
        }
        m_scene.items.push_back(std::move(item));
        return index;
    }

    void addNode(Place place, Scene::Index parent)
    {
        if (m_sides[place].bits == 0)
            return;
        const NodeId id = m_outline.order[place];
        Scene::Item item{
            .begin = place, .end = place + 1, .sides = m_sides[place], .mark = m_comparison.mark(id), .parent = parent};
        for (const Side side : eachSide) {
            const Node* node = m_comparison.program(side).find(id);
            node = node ? node : &m_comparison.latest(id);
            CardPtr& card = m_cards[node];
            if (!card)
                card = std::make_shared<const Card>(makeCard(m_outline, id, *node));
            item.cards[indexOf(side)] = card;
        }
        add(std::move(item));
    }

    void addGroup(GroupId id, Scene::Index parent)
    {
        const Group& group = m_outline.group(id);
        Counts counts{};
        for (std::size_t mark = 0; mark < counts.size(); ++mark)
            counts[mark] = m_totals[group.end][mark] - m_totals[group.begin][mark];
        const auto [same, added, removed, changed] = counts;
        if (same + added + removed + changed == 0 && id != GroupId::Root)
            return;

        Scene::Item item{
            .begin = group.begin, .end = group.end, .group = id, .isOpen = m_folding.isOpen(id), .parent = parent};
        item.sides.add(same + changed + removed > 0 ? Sides::only(Side::Before) : Sides());
        item.sides.add(same + changed + added > 0 ? Sides::only(Side::After) : Sides());
        if (!item.sides.isBoth())
            item.mark = added > 0 ? Mark::Added : removed > 0 ? Mark::Removed : Mark::None;
        else if (!item.isOpen && added + removed + changed > 0)
            item.mark = Mark::Changed;
        item.cards[0] = item.cards[1] = std::make_shared<const Card>(groupCard(group, item.isOpen, counts));
        for (Place place = group.begin; item.isOpen && item.mark != Mark::None && !item.pass; ++place) {
            if (m_sides[place].bits != 0)
                item.pass = m_comparison.cause(m_outline.order[place])->pass;
        }

        const Scene::Index index = add(std::move(item));
        if (!m_folding.isOpen(id))
            return;
        for (const Group::Member& member : group.members) {
            if (member.place == nowhere)
                addGroup(member.group, index);
            else
                addNode(member.place, index);
        }
    }

    static Card groupCard(const Group& group, bool isOpen, const Counts& counts)
    {
        const auto [same, added, removed, changed] = counts;
        const std::string detail = group.kind == Group::Kind::Nested ? "nested graph" : elided(group.detail, 36);
        Card card{Card::Kind::Group, (isOpen ? "▾ " : "▸ ") + elided(group.title, 44)};
        if (isOpen) {
            card.tag = detail;
            card.measure();
            return card;
        }
        if (!detail.empty())
            card.rows.push_back({Card::Row::Kind::Argument, detail});
        card.rows.push_back({Card::Row::Kind::Argument, counted(same + changed + std::max(added, removed), "node"),
                             group.steps > 0 ? counted(group.steps, "change") : ""});
        if (group.steps > 0)
            card.rows.back().kind = Card::Row::Kind::Note;
        card.measure();
        // The marks come and go with the step, so they must not change the size.
        const double room = metrics::textWidth(card.title, metrics::titleSize) + 2 * metrics::padding;
        for (const auto& [sign, count] : {std::pair("+", added), {"−", removed}, {"~", changed}}) {
            const std::string tag = fmt::format("{} {}{}", card.tag, sign, count);
            if (count > 0 && room + metrics::textWidth(tag) <= card.width)
                card.tag = tag;
        }
        return card;
    }

    void addEdges()
    {
        m_outgoing.resize(m_scene.items.size());
        std::vector<std::size_t> lastEdgeFrom(m_scene.items.size()); // plus one. A leaf's edges are added in a row.
        for (Place place = 0; place < m_outline.order.size(); ++place) {
            const Scene::Index to = m_scene.leafAt[place];
            const NodeId id = m_outline.order[place];
            const bool isSame = m_comparison.mark(id) == Mark::None && m_outline.entry(id).role != Role::Chip;
            for (const Side side : eachSide) {
                if (!m_sides[place].has(side) || (isSame && side == Side::After))
                    continue;
                m_outline.forEachSource(m_comparison.program(side), m_comparison.program(side).node(id),
                                        [&](Place source) {
                                            const Scene::Index from = m_scene.leafAt[source];
                                            if (from == 0 || from == to)
                                                return;
                                            std::size_t& last = lastEdgeFrom[from];
                                            if (last == 0 || m_scene.edges[last - 1].to != to) {
                                                m_scene.edges.push_back({from, to, {}, true});
                                                last = m_scene.edges.size();
                                            }
                                            Scene::Edge& edge = m_scene.edges[last - 1];
                                            edge.sides.add(isSame ? m_sides[place] : Sides::only(side));
                                            edge.isFar = edge.isFar && m_outline.isFar(source, place);
                                            if (m_scene.items[from].group
                                                && std::ranges::find(m_outgoing[from], source) == m_outgoing[from].end()
                                                && m_outgoing[from].size() < 2)
                                                m_outgoing[from].push_back(source);
                                        });
            }
        }
    }

    /// The edge out of a folded group has the type of the value that leaves it.
    void labelFoldedGroups()
    {
        for (std::size_t index = 0; index < m_outgoing.size(); ++index) {
            if (m_outgoing[index].empty())
                continue;
            Scene::Item& item = m_scene.items[index];
            const NodeId id = m_outline.order[m_outgoing[index].front()];
            Card card = item.card(Side::After);
            card.labelType = elided(m_comparison.latest(id).value->text(), 26)
                             + (m_outgoing[index].size() > 1 ? ", …" : "")
                             + (m_outline.entry(id).hasFarReaders ? " ↓" : "");
            card.span = std::max(card.width, metrics::textWidth(card.labelType));
            item.cards[0] = item.cards[1] = std::make_shared<const Card>(std::move(card));
        }
    }

    Scene& m_scene;
    const Outline& m_outline;
    const Comparison& m_comparison;
    const Folding& m_folding;
    std::unordered_map<const Node*, CardPtr>& m_cards;
    std::vector<Sides> m_sides; ///< by place, where it is shown
    std::vector<Counts> m_totals; ///< by place, of those before it
    std::vector<std::vector<Place>> m_outgoing; ///< by folded group, the first two values that leave it
};

} // namespace

ScenePtr Layouter::scene(StepRange range, const Folding& folding, bool changesOnly, const Progress& progress)
{
    const Folding fitting = folding.forRange(range);
    if (std::exchange(m_outline, fitting.outline()) != fitting.outline())
        m_cards.clear();
    auto scene = std::make_shared<Scene>(m_outline, std::make_shared<const Comparison>(m_outline->timeline, range));
    SceneBuilder(*scene, fitting, m_cards).build(changesOnly);
    arrange(*scene, m_graphviz, changesOnly, progress);
    return scene;
}

} // namespace passlens
