#include "engine/passes/substitute/table.h"

#include "engine/passes/substitute/replacements.h"

#include <array>

namespace passlens {

std::span<const Substitution> substitutions()
{
    static const std::vector<Substitution> table{
        {"knn",
         "passlens.knn.default",
         {"torch_geometric.nn.pool.knn", "torch_geometric.nn.conv.edge_conv.knn",
          "torch_geometric.nn.conv.gravnet_conv.knn", "torch_cluster.knn", "torch.ops.pyg.knn"},
         "returns fewer edges when a graph has fewer than k points",
         "takes the k smallest of all distances, and pads with -1",
         replacements::knn},
        {"knn-graph",
         "passlens.knn_graph.default",
         {"torch_geometric.nn.pool.knn_graph", "torch_geometric.nn.conv.x_conv.knn_graph", "torch_cluster.knn_graph"},
         "returns fewer edges when a graph is short of points",
         "takes the k smallest of all distances, and pads with -1",
         replacements::knnGraph},
        {"radius",
         "passlens.radius.default",
         {"torch_geometric.nn.pool.radius", "torch_cluster.radius", "torch.ops.pyg.radius"},
         "returns an edge for each pair that happens to be in range",
         "takes the max_num_neighbors nearest, and turns those out of range into -1",
         replacements::radius},
        {"radius-graph",
         "passlens.radius_graph.default",
         {"torch_geometric.nn.pool.radius_graph", "torch_cluster.radius_graph"},
         "returns an edge for each pair that happens to be in range",
         "takes the max_num_neighbors nearest, and turns those out of range into -1",
         replacements::radiusGraph},
        {"nearest",
         "passlens.nearest.default",
         {"torch_geometric.nn.pool.nearest", "torch_cluster.nearest", "torch.ops.pyg.nearest"},
         "reads the data outside PyTorch's operators",
         "takes the smallest of all distances",
         replacements::nearest},
        {"knn-interpolate",
         "passlens.knn_interpolate.default",
         {"torch_geometric.nn.knn_interpolate", "torch_geometric.nn.unpool.knn_interpolate"},
         "goes through an edge list whose length depends on the data",
         "averages the k nearest points' features, weighted by inverse squared distance",
         replacements::knnInterpolate},
        {"fps",
         "passlens.fps.default",
         {"torch_geometric.nn.pool.fps", "torch_cluster.fps", "torch.ops.pyg.fps"},
         "loops for as long as the clouds' sizes demand",
         "unrolls the loop for clouds of equal size",
         replacements::farthestPoints},
        {"remove-self-loops",
         "passlens.remove_self_loops.default",
         {"torch_geometric.utils.remove_self_loops", "torch_geometric.utils.add_remaining_self_loops"},
         "shortens the edge list by its number of loops",
         "turns each loop into -1",
         replacements::removeSelfLoops},
        {"cluster-gcn",
         "passlens.cluster_gcn_norm.default",
         {"torch_geometric.nn.ClusterGCNConv.forward"},
         "picks out the loops with a boolean mask",
         "computes both weights for every edge, and chooses with where",
         replacements::clusterGcnNorm},
        {"mf-conv",
         "passlens.mf_conv.default",
         {"torch_geometric.nn.MFConv.forward"},
         "splits the nodes by degree with nonzero",
         "applies each degree's weights to all nodes, and chooses with where",
         replacements::mfConv},
        {"hetero-linear",
         "passlens.hetero_linear.default",
         {"torch_geometric.nn.HeteroLinear.forward"},
         "sorts the rows by type, and slices by the counts",
         "applies each type's weights to all rows, and chooses with gather",
         replacements::heteroLinear},
        {"instance-norm",
         "passlens.instance_norm.default",
         {"torch_geometric.nn.InstanceNorm.forward"},
         "reads the number of graphs from the data",
         "normalizes a fixed number of graphs",
         replacements::instanceNorm},
    };
    return table;
}

std::span<const PythonSite> pythonSites()
{
    static constexpr auto table = std::to_array<PythonSite>({
        {"torch_geometric.nn.aggr.base.Aggregation.assert_sorted_index", "drops out"},
        {"torch_geometric.nn.ChebConv.__norm__", "uses where in place of a boolean mask"},
        {"torch_geometric.utils.to_dense_batch", "drops the nodes past max_num_nodes without a boolean mask"},
        {"torch_geometric.nn.pool.global_add_pool", "needs size"},
        {"torch_geometric.nn.pool.global_mean_pool", "needs size"},
        {"torch_geometric.nn.pool.global_max_pool", "needs size"},
        {"torch_geometric.nn.GraphNorm.forward", "needs batch_size"},
        {"torch_geometric.nn.LayerNorm.forward", "needs batch_size"},
        {"torch_geometric.utils.scatter", "needs dim_size"},
        {"torch_geometric.nn.aggr.base.Aggregation.__call__", "needs dim_size"},
        {"torch_geometric.nn.MessagePassing._check_input", "notes the number of nodes for softmax"},
        {"torch_geometric.utils.softmax", "needs num_nodes outside message passing"},
        {"torch_geometric.utils.num_nodes.maybe_num_nodes", "needs num_nodes"},
    });
    return table;
}

} // namespace passlens
