#include "engine/gnn/substitute/table.h"

#include "engine/gnn/substitute/replacements.h"
#include "engine/support/data_table.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {

std::span<const Substitution> substitutions()
{
    static const std::vector<Substitution> table{
        {"knn", "passlens.knn.default", "returns fewer edges when a graph has fewer than k points",
         "takes the k smallest of all distances, and pads with -1", replacements::knn},
        {"knn-graph", "passlens.knn_graph.default", "returns fewer edges when a graph is short of points",
         "takes the k smallest of all distances, and pads with -1", replacements::knnGraph},
        {"radius", "passlens.radius.default", "returns an edge for each pair that happens to be in range",
         "takes the max_num_neighbors nearest, and turns those out of range into -1", replacements::radius},
        {"radius-graph", "passlens.radius_graph.default", "returns an edge for each pair that happens to be in range",
         "takes the max_num_neighbors nearest, and turns those out of range into -1", replacements::radiusGraph},
        {"nearest", "passlens.nearest.default", "reads the data outside PyTorch's operators",
         "takes the smallest of all distances", replacements::nearest},
        {"knn-interpolate", "passlens.knn_interpolate.default",
         "goes through an edge list whose length depends on the data",
         "averages the k nearest points' features, weighted by inverse squared distance", replacements::knnInterpolate},
        {"fps", "passlens.fps.default", "loops for as long as the clouds' sizes demand",
         "unrolls the loop for clouds of equal size", replacements::farthestPoints},
        {"remove-self-loops", "passlens.remove_self_loops.default", "shortens the edge list by its number of loops",
         "turns each loop into -1", replacements::removeSelfLoops},
        {"cluster-gcn", "passlens.cluster_gcn_norm.default", "picks out the loops with a boolean mask",
         "computes both weights for every edge, and chooses with where", replacements::clusterGcnNorm},
        {"mf-conv", "passlens.mf_conv.default", "splits the nodes by degree with nonzero",
         "applies each degree's weights to all nodes, and chooses with where", replacements::mfConv},
        {"hetero-linear", "passlens.hetero_linear.default", "sorts the rows by type, and slices by the counts",
         "applies each type's weights to all rows, and chooses with gather", replacements::heteroLinear},
        {"instance-norm", "passlens.instance_norm.default", "reads the number of graphs from the data",
         "normalizes a fixed number of graphs", replacements::instanceNorm},
    };
    return table;
}

std::vector<Site> pythonSites()
{
    static const DataTable table("sites.tsv");
    std::vector<Site> sites;
    for (const DataTable::Row& row : table.rows()) {
        const std::string_view effect = split(row.rest, '\t').front();
        const auto found = std::ranges::find(substitutions(), effect, &Substitution::option);
        sites.push_back({row.key, effect, found == substitutions().end() ? nullptr : &*found});
    }
    return sites;
}

} // namespace passlens
