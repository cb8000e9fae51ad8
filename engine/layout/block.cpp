// A layered layout in four phases.
//
// 1. Ranks. A slot goes just below its last input. Those that depend on nothing from outside, such as a constant
//    and the arithmetic on it, then sink down to their first reader, which keeps edges short.
// 2. Lanes. A net that passes a rank gets a thin vertex there. All its links share that lane, so a value with many
//    readers is one line with branches. The borders are ranks of their own, which hold only lanes.
// 3. Graphviz orders each rank and chooses x. It sees no heights, so groups that differ only in height share a result.
// 4. Ranks become bands, with gaps between them. Edges run straight down inside a band and bend only in a gap, so
//    they never cross a box, and no spline routing is needed, which is where dot spends most of its time.

#include "engine/layout/block.h"

#include <cmath>

namespace passlens {
namespace {

constexpr int laneWidth = 2;
constexpr double smallestGap = 20;
constexpr double largestGap = 90;
constexpr double arrivalSpacing = 22;

std::vector<int> rankSlots(const Block& block)
{
    const int count = static_cast<int>(block.slots.size());
    std::vector<std::vector<int>> inputs(count);
    std::vector<bool> isAnchored(count);
    std::vector<bool> isRead(count);
    for (const Block::Link& link : block.links) {
        const int from = block.nets[link.net].slot;
        if (from != Block::border)
            isRead[from] = true;
        if (link.slot != Block::border && from == Block::border)
            isAnchored[link.slot] = true;
        else if (link.slot != Block::border)
            inputs[link.slot].push_back(from);
    }
    for (const auto& [upper, lower] : block.below) {
        inputs[lower].push_back(upper);
        isRead[upper] = true;
    }

    std::vector<int> ranks(count, 1);
    const auto placeBelowInputs = [&](int slot) {
        for (const int input : inputs[slot])
            ranks[slot] = std::max(ranks[slot], ranks[input] + 1);
    };
    for (int slot = 0; slot < count; ++slot) {
        placeBelowInputs(slot);
        for (const int input : inputs[slot])
            isAnchored[slot] = isAnchored[slot] || isAnchored[input];
    }
    // An assertion, which nothing reads, does not hold its input up. It follows it down.
    std::vector<std::optional<int>> firstReader(count);
    for (int slot = count - 1; slot >= 0; --slot) {
        if (!isAnchored[slot] && firstReader[slot])
            ranks[slot] = *firstReader[slot] - 1;
        if (!isRead[slot] && inputs[slot].size() < 2)
            continue;
        for (const int input : inputs[slot])
            firstReader[input] = std::min(firstReader[input].value_or(ranks[slot]), ranks[slot]);
    }
    for (int slot = 0; slot < count; ++slot)
        placeBelowInputs(slot);
    return ranks;
}

class Arranger {
public:
    Arranger(const Block& block, Graphviz& graphviz)
        : m_block(block)
        , m_ranks(rankSlots(block))
        , m_lastRank(*std::ranges::max_element(m_ranks) + 1)
    {
        addVertices();
        m_centers = &graphviz.centers(m_graph);
    }

    BlockLayout finish() &&
    {
        addPieces();
        spreadArrivals();
        placeBands();
        for (std::size_t vertex = 0; vertex < m_centers->size(); ++vertex)
            m_layout.width = std::max(m_layout.width, (*m_centers)[vertex] + m_graph.vertices[vertex].width / 2.0);
        return std::move(m_layout);
    }

private:
    /// The ranks that a net spans, and the first of its lane vertices, which are numbered in a row.
    struct Lane {
        int start = 0;
        int end = 0;
        int firstVertex = 0;
    };

    bool isLane(int net, int rank) const
    {
        return m_block.nets[net].slot == Block::border || rank > m_lanes[net].start;
    }
    int vertexOf(int net, int rank) const
    {
        return isLane(net, rank) ? m_lanes[net].firstVertex + rank - m_lanes[net].start : m_block.nets[net].slot;
    }
    double xOf(int net, int rank) const
    {
        return (*m_centers)[vertexOf(net, rank)] + (isLane(net, rank) ? 0 : m_block.nets[net].dx);
    }

    void addVertices()
    {
        for (std::size_t slot = 0; slot < m_ranks.size(); ++slot)
            m_graph.vertices.push_back({m_ranks[slot], static_cast<int>(std::ceil(m_block.slots[slot].width))});
        for (const Block::Net& net : m_block.nets) {
            const int start = net.slot == Block::border ? 0 : m_ranks[net.slot];
            m_lanes.push_back({start, start});
        }
        for (const Block::Link& link : m_block.links) {
            const bool exits = link.slot == Block::border;
            m_layout.linkRanks.push_back(exits ? m_lastRank : m_ranks[link.slot]);
            m_lanes[link.net].end = std::max(m_lanes[link.net].end, m_layout.linkRanks.back() - (exits ? 0 : 1));
        }
        for (int net = 0; net < std::ssize(m_lanes); ++net) {
            Lane& lane = m_lanes[net];
            lane.firstVertex = static_cast<int>(m_graph.vertices.size()) - (isLane(net, lane.start) ? 0 : 1);
            for (int rank = lane.start; rank <= lane.end; ++rank) {
                if (isLane(net, rank))
                    m_graph.vertices.push_back({rank, laneWidth});
                if (rank > lane.start)
                    m_graph.edges.push_back({vertexOf(net, rank - 1), vertexOf(net, rank),
                                             isLane(net, rank - 1) ? 8
                                             : rank == m_lastRank  ? 4
                                                                   : 1});
            }
        }
        // The main flow should run straight, so edges from lanes and from nodes without inputs give way to it.
        std::vector<bool> isMain(m_graph.vertices.size());
        for (const Block::Link& link : m_block.links) {
            if (link.slot != Block::border)
                isMain[link.slot] = true;
        }
        for (const Block::Link& link : m_block.links) {
            if (link.slot == Block::border)
                continue;
            const int above = m_ranks[link.slot] - 1;
            m_graph.edges.push_back(
                {vertexOf(link.net, above), link.slot, above == 0 || isMain[vertexOf(link.net, above)] ? 4 : 1});
        }
    }

    void addPieces()
    {
        for (int net = 0; net < std::ssize(m_lanes); ++net) {
            const Lane& lane = m_lanes[net];
            m_layout.entries.push_back(xOf(net, lane.start));
            m_layout.exits.push_back(xOf(net, lane.end));
            for (int rank = lane.start + 1; rank <= lane.end; ++rank)
                m_layout.pieces.push_back({{.x0 = xOf(net, rank - 1), .x1 = xOf(net, rank)}, net, std::nullopt, rank});
        }
        for (int index = 0; index < std::ssize(m_block.links); ++index) {
            const Block::Link& link = m_block.links[index];
            const int rank = m_layout.linkRanks[index];
            if (link.slot != Block::border)
                m_layout.pieces.push_back(
                    {{.x0 = xOf(link.net, rank - 1), .x1 = (*m_centers)[link.slot] + link.dx.value_or(0)},
                     link.net,
                     index,
                     rank});
        }
    }

    /// Arrows into one box keep the order of their sources. Those from one point, as when the two sides of a
    /// comparison differ, arrive at one point.
    void spreadArrivals()
    {
        std::vector<std::vector<double>> sources(m_ranks.size());
        const auto forEachFreeEnd = [&](const auto& visit) {
            for (BlockLayout::Piece& piece : m_layout.pieces) {
                if (piece.link && !m_block.links[*piece.link].dx)
                    visit(piece.curve, m_block.links[*piece.link]);
            }
        };
        forEachFreeEnd([&](const Curve& curve, const Block::Link& link) {
            std::vector<double>& list = sources[link.slot];
            if (const auto place = std::ranges::lower_bound(list, curve.x0); place == list.end() || *place != curve.x0)
                list.insert(place, curve.x0);
        });
        forEachFreeEnd([&](Curve& curve, const Block::Link& link) {
            const std::vector<double>& list = sources[link.slot];
            const auto position = [&](double x) { return std::ranges::lower_bound(list, x) - list.begin(); };
            // An edge from straight above stays straight.
            const bool hasStraight = std::ranges::binary_search(list, curve.x1);
            const double middle = hasStraight ? position(curve.x1) : (std::ssize(list) - 1) / 2.0;
            const double reach = std::max({middle, std::ssize(list) - 1 - middle, 1.0});
            curve.x1 += std::round((position(curve.x0) - middle) * std::min(arrivalSpacing, link.spread / 2 / reach));
        });
    }

    void placeBands()
    {
        std::vector<double> heights(m_lastRank + 1);
        std::vector<double> gaps(m_lastRank + 1, smallestGap); // above each rank
        gaps[1] = gaps[m_lastRank] = 8;
        for (std::size_t slot = 0; slot < m_ranks.size(); ++slot)
            heights[m_ranks[slot]] = std::max(heights[m_ranks[slot]], m_block.slots[slot].height);
        for (const BlockLayout::Piece& piece : m_layout.pieces) {
            const double sideways = std::abs(piece.curve.x1 - piece.curve.x0);
            if (sideways > 0 || piece.link)
                gaps[piece.rank] = std::clamp(std::round(smallestGap + sideways / 8), gaps[piece.rank], largestGap);
        }
        std::vector<double> tops(m_lastRank + 1);
        for (int rank = 1; rank <= m_lastRank; ++rank)
            tops[rank] = tops[rank - 1] + heights[rank - 1] + gaps[rank];
        m_layout.height = tops.back();

        for (std::size_t slot = 0; slot < m_ranks.size(); ++slot) {
            const auto [width, height] = m_block.slots[slot];
            m_layout.slots.push_back({(*m_centers)[slot] - width / 2, tops[m_ranks[slot]], width, height});
        }
        for (BlockLayout::Piece& piece : m_layout.pieces) {
            const int above = piece.rank - 1;
            piece.curve.y0 = tops[above] + (isLane(piece.net, above) ? 0 : m_block.nets[piece.net].dy);
            piece.curve.bend = tops[above] + heights[above];
            piece.curve.y1 = tops[piece.rank];
        }
    }

    const Block& m_block;
    std::vector<int> m_ranks; ///< by slot. Rank 0 is the top border.
    int m_lastRank; ///< the bottom border
    std::vector<Lane> m_lanes; ///< by net
    RankedGraph m_graph;
    const std::vector<double>* m_centers = nullptr;
    BlockLayout m_layout;
};

} // namespace

BlockLayout layOut(const Block& block, Graphviz& graphviz)
{
    return block.slots.empty() ? BlockLayout() : Arranger(block, graphviz).finish();
}

} // namespace passlens
