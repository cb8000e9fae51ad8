// Each open group is laid out alone, innermost first, and is then one box in the group around it. An edge that
// crosses frames is cut at each of them: inside, it ends at the border, and outside it starts from that same point.

#include "engine/layout/arrangement.h"

#include "engine/layout/block.h"

#include <cmath>

namespace passlens {
namespace {

using Index = Scene::Index;

constexpr double framePadding = 16;
constexpr double frameHeader = metrics::headerHeight;

/// Who reads a value along some part of an edge.
struct Readers {
    Sides sides;
    Place first = nowhere;
    Place last = 0;

    void add(const Readers& more)
    {
        sides.add(more.sides);
        first = std::min(first, more.first);
        last = std::max(last, more.last);
    }
};

/// The edges inside one open group. `from` and `to` are its children, or the group itself for its border.
struct Wiring {
    struct Net {
        Index source;
        Index from;
        double entry = 0; ///< from the group's centre, once it is laid out
        double exit = 0;
    };
    struct Link {
        int net;
        Index to;
        Readers readers;
    };

    std::vector<Net> nets;
    std::vector<Link> links;
    std::vector<std::pair<Index, Index>> below;

    const Net& netOf(Index source) const { return *std::ranges::find(nets, source, &Net::source); }

    void connect(Index source, Index from, Index to, const Readers& readers)
    {
        // Edges arrive in the order of their readers, so what exists already is near the end.
        int net = static_cast<int>(nets.size()) - 1;
        while (net >= 0 && nets[net].source != source)
            --net;
        if (net < 0) {
            net = static_cast<int>(nets.size());
            nets.push_back({source, from});
        } else {
            for (auto link = links.rbegin(); link != links.rend(); ++link) {
                if (link->net == net && link->to == to)
                    return link->readers.add(readers);
            }
        }
        links.push_back({net, to, readers});
    }
};

class Placer {
public:
    Placer(Scene& scene, Graphviz& graphviz, bool stacksFragments)
        : m_scene(scene)
        , m_items(scene.items)
        , m_graphviz(graphviz)
        , m_stacksFragments(stacksFragments)
        , m_wiringOf(scene.items.size())
        , m_slotOf(scene.items.size())
    {
        for (Index index = 0; index < m_items.size(); ++index) {
            if (m_items[index].isOpen) {
                m_wiringOf[index] = m_wirings.size();
                m_wirings.emplace_back();
            }
        }
    }

    void run(const Progress& progress)
    {
        for (const Scene::Edge& edge : m_scene.edges)
            route(edge);
        m_scene.wires.reserve(2 * m_scene.edges.size());
        for (Index index = m_items.size(); index-- > 0;) {
            Scene::Item& item = m_items[index];
            if (item.isOpen) {
                progress.report("Laying out", m_items.size() - index, m_items.size());
                layOutGroup(index);
                continue;
            }
            for (const CardPtr& card : item.cards)
                item.rect =
                    item.rect.united({0, 0, card->span, card->height + (card->hasLabel() ? metrics::labelHeight : 0)});
        }
        makeAbsolute();
    }

private:
    Wiring& wiring(Index group) { return m_wirings[m_wiringOf[group]]; }
    bool holds(Index outer, Index inner) const
    {
        return m_items[outer].begin <= m_items[inner].begin && m_items[inner].end <= m_items[outer].end;
    }

    void route(const Scene::Edge& edge)
    {
        const Readers readers{edge.sides, m_items[edge.to].begin, m_items[edge.to].end - 1};
        Index from = edge.from;
        for (; !holds(m_items[from].parent, edge.to); from = m_items[from].parent) {
            if (!edge.isFar)
                wiring(m_items[from].parent).connect(edge.from, from, m_items[from].parent, readers);
        }
        Index to = edge.to;
        for (; m_items[to].parent != m_items[from].parent; to = m_items[to].parent) {
            if (!edge.isFar)
                wiring(m_items[to].parent).connect(edge.from, m_items[to].parent, to, readers);
        }
        Wiring& common = wiring(m_items[to].parent);
        if (!edge.isFar)
            common.connect(edge.from, from, to, readers);
        else if (from < to && (common.below.empty() || common.below.back() != std::pair(from, to)))
            common.below.emplace_back(from, to);
    }

    /// An item that goes and its neighbour that comes share a slot, so a replacement appears where the old node was.
    void addSlots(const Scene::Item& group, Block& block)
    {
        Scene::Item* previous = nullptr;
        for (const Index child : group.children) {
            Scene::Item& item = m_items[child];
            if (previous && !previous->sharesPlace && (previous->sides.bits & item.sides.bits) == 0)
                previous->sharesPlace = item.sharesPlace = true;
            else
                block.slots.emplace_back();
            m_slotOf[child] = static_cast<int>(block.slots.size()) - 1;
            block.slots.back() = {std::max(block.slots.back().width, item.rect.width),
                                  std::max(block.slots.back().height, item.rect.height)};
            previous = &item;
        }
    }

    Block blockOf(Index group)
    {
        Block block;
        addSlots(m_items[group], block);
        const Wiring& inside = wiring(group);
        for (const Wiring::Net& net : inside.nets) {
            const Scene::Item& from = m_items[net.from];
            if (net.from == group)
                block.nets.emplace_back();
            else if (from.isOpen)
                block.nets.push_back({m_slotOf[net.from], wiring(net.from).netOf(net.source).exit, from.rect.height});
            else // the card covers the start of the wire, whichever side's is taller
                block.nets.push_back({m_slotOf[net.from], 0, std::min(from.cards[0]->height, from.cards[1]->height)});
        }
        std::vector<bool> hasInput(block.slots.size());
        for (const Wiring::Link& link : inside.links) {
            const Scene::Item& to = m_items[link.to];
            if (link.to == group) {
                block.links.push_back({link.net});
                continue;
            }
            hasInput[m_slotOf[link.to]] = true;
            if (to.isOpen)
                block.links.push_back(
                    {link.net, m_slotOf[link.to], wiring(link.to).netOf(inside.nets[link.net].source).entry});
            else
                block.links.push_back({link.net, m_slotOf[link.to], std::nullopt,
                                       std::min(to.cards[0]->width, to.cards[1]->width) - 2 * metrics::padding});
        }
        for (const auto& [upper, lower] : inside.below)
            block.below.emplace_back(m_slotOf[upper], m_slotOf[lower]);
        for (int slot = 1; m_stacksFragments && slot < std::ssize(hasInput); ++slot) {
            if (!hasInput[slot])
                block.below.emplace_back(slot - 1, slot);
        }
        return block;
    }

    void layOutGroup(Index index)
    {
        const BlockLayout layout = layOut(blockOf(index), m_graphviz);
        Scene::Item& group = m_items[index];
        const double top = index == 0 ? 0 : frameHeader;
        const double width = 2 * std::ceil(std::max(layout.width + 2 * framePadding, group.cards[0]->width) / 2);
        const double left = std::round((width - layout.width) / 2);
        group.rect = {0, 0, width, top + layout.height};
        for (const Index child : group.children) {
            Rect& rect = m_items[child].rect;
            const Rect& slot = layout.slots[m_slotOf[child]];
            rect.x = left + slot.centerX() - rect.width / 2;
            rect.y = top + slot.y;
        }

        Wiring& inside = wiring(index);
        for (std::size_t net = 0; net < inside.nets.size(); ++net) {
            inside.nets[net].entry = left + layout.entries[net] - width / 2;
            inside.nets[net].exit = left + layout.exits[net] - width / 2;
        }
        group.firstWire = m_scene.wires.size();
        for (const BlockLayout::Piece& piece : layout.pieces) {
            const Wiring::Net& net = inside.nets[piece.net];
            const Curve& curve = piece.curve;
            const bool startsAtBorder = net.from == index && piece.rank == 1;
            const Readers readers = piece.link ? inside.links[*piece.link].readers : trunkReaders(index, layout, piece);
            m_scene.wires.push_back({{left + curve.x0, startsAtBorder ? 0 : top + curve.y0, top + curve.bend,
                                      left + curve.x1, top + curve.y1},
                                     net.source,
                                     readers.first,
                                     readers.last,
                                     readers.sides,
                                     piece.link && !m_items[inside.links[*piece.link].to].isOpen});
        }
        group.endWire = m_scene.wires.size();
    }

    Readers trunkReaders(Index group, const BlockLayout& layout, const BlockLayout::Piece& piece)
    {
        Readers readers;
        const std::vector<Wiring::Link>& links = wiring(group).links;
        for (std::size_t i = 0; i < links.size(); ++i) {
            if (links[i].net == piece.net && (layout.linkRanks[i] > piece.rank || links[i].to == group))
                readers.add(links[i].readers);
        }
        return readers;
    }

    void makeAbsolute()
    {
        for (Scene::Item& item : std::span(m_items).subspan(1)) {
            item.rect.x += m_items[item.parent].rect.x;
            item.rect.y += m_items[item.parent].rect.y;
            for (Index wire = item.firstWire; wire < item.endWire; ++wire) {
                Curve& curve = m_scene.wires[wire].curve;
                const auto [x, y, width, height] = item.rect;
                curve = {curve.x0 + x, curve.y0 + y, curve.bend + y, curve.x1 + x, curve.y1 + y};
            }
        }
    }

    Scene& m_scene;
    std::vector<Scene::Item>& m_items;
    Graphviz& m_graphviz;
    bool m_stacksFragments;
    std::vector<Wiring> m_wirings;
    std::vector<Index> m_wiringOf; ///< by open group
    std::vector<int> m_slotOf; ///< by item, its slot in the group around it
};

} // namespace

void arrange(Scene& scene, Graphviz& graphviz, bool stacksFragments, const Progress& progress)
{
    Placer(scene, graphviz, stacksFragments).run(progress);
}

} // namespace passlens
