// The one file that sees Graphviz. Model text never reaches it: vertices are numbers without labels.

#include "engine/layout/graphviz.h"

#include "engine/support/error.h"

#include <gvc.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <numeric>

/// The plugin with dot's layout. It is linked, so Graphviz needs no folder of plugins and no configuration file.
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library; // NOLINT(readability-identifier-naming)

namespace passlens {
namespace {

constexpr double pointsPerInch = 72;
constexpr double spacing = 20;
/// dot gives up on graphs that are much wider than this, so those are scaled down for it.
constexpr double widestRank = 8000;

/// Older versions of cgraph take `char*` for strings that they only read.
char* text(const std::string& value)
{
    return const_cast<char*>(value.c_str());
}

/// The first vertex of each connected part.
std::vector<int> componentRoots(const RankedGraph& graph)
{
    std::vector<int> leader(graph.vertices.size());
    std::iota(leader.begin(), leader.end(), 0);
    const auto find = [&](int vertex) {
        while (leader[vertex] != vertex)
            vertex = leader[vertex] = leader[leader[vertex]];
        return vertex;
    };
    for (const RankedGraph::Edge& edge : graph.edges) {
        const int from = find(edge.from);
        const int to = find(edge.to);
        leader[std::max(from, to)] = std::min(from, to);
    }
    std::vector<int> roots;
    for (int vertex = 0; vertex < std::ssize(leader); ++vertex) {
        if (leader[vertex] == vertex)
            roots.push_back(vertex);
    }
    return roots;
}

double scaleFor(const RankedGraph& graph)
{
    std::map<int, double> widths;
    double widest = 0;
    for (const RankedGraph::Vertex& vertex : graph.vertices)
        widest = std::max(widest, widths[vertex.rank] += vertex.width);
    return std::max(1.0, widest / widestRank);
}

std::vector<double> runDot(const RankedGraph& graph)
{
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    static const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}};
    static GVC_t* const context = gvContextPlugins(plugins, 0);

    const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> dot(agopen(text("g"), Agdirected, nullptr), agclose);
    const auto declare = [&](int kind, const std::string& name, const std::string& value) {
        return agattr(dot.get(), kind, text(name), text(value));
    };
    const double scale = scaleFor(graph);
    declare(AGRAPH, "splines", "none");
    declare(AGRAPH, "nodesep", fmt::format("{:.4f}", spacing / pointsPerInch));
    declare(AGRAPH, "nslimit", "8");
    declare(AGNODE, "shape", "box");
    declare(AGNODE, "label", "");
    declare(AGNODE, "fixedsize", "true");
    declare(AGNODE, "height", "0.1");
    Agsym_t* width = declare(AGNODE, "width", "0.02");
    Agsym_t* weight = declare(AGEDGE, "weight", "1");
    Agsym_t* length = declare(AGEDGE, "minlen", "1");

    std::vector<Agnode_t*> nodes;
    for (const RankedGraph::Vertex& vertex : graph.vertices) {
        nodes.push_back(agnode(dot.get(), text(std::to_string(nodes.size())), 1));
        agxset(nodes.back(), width, text(fmt::format("{:.4f}", vertex.width / scale / pointsPerInch)));
    }
    for (const RankedGraph::Edge& edge : graph.edges)
        agxset(agedge(dot.get(), nodes[edge.from], nodes[edge.to], nullptr, 1), weight,
               text(std::to_string(edge.weight)));
    // Within a connected part dot finds our ranks by itself. Separate parts hang from one anchor at their depth.
    if (const std::vector<int> roots = componentRoots(graph); roots.size() > 1) {
        Agnode_t* anchor = agnode(dot.get(), text("anchor"), 1);
        for (const int root : roots)
            agxset(agedge(dot.get(), anchor, nodes[root], nullptr, 1), length,
                   text(std::to_string(graph.vertices[root].rank + 1)));
    }

    if (gvLayout(context, dot.get(), "dot") != 0)
        throw Error("Graphviz cannot lay out the graph");
    std::vector<double> centers;
    double left = HUGE_VAL;
    for (Agnode_t* node : nodes) {
        centers.push_back(std::round(ND_coord(node).x * scale));
        left = std::min(left, centers.back() - graph.vertices[centers.size() - 1].width / 2.0);
    }
    gvFreeLayout(context, dot.get());
    for (double& center : centers)
        center -= left;
    return centers;
}

} // namespace

const std::vector<double>& Graphviz::centers(const RankedGraph& graph)
{
    const auto known = m_known.find(graph);
    return known != m_known.end() ? known->second : m_known.emplace(graph, runDot(graph)).first->second;
}

} // namespace passlens
