"""The models that the tests export, by name. Each takes the fields of a `Graphs`."""

from collections import namedtuple

import torch
import torch_geometric.nn as gnn
from torch import nn
from torch_geometric import utils
from torch_geometric.nn import knn_graph, radius_graph  # bound before any scope opens

Graphs = namedtuple("Graphs", "x pos batch edges weights kinds")
POINTS = 30


def graphs(seed):
    """Three clouds whose sizes depend on the seed, one of only 2 or 3 points, and edges with some loops."""
    random = torch.Generator().manual_seed(seed)
    sizes = torch.tensor([15 - seed, 2 + seed % 2, 13 + seed - seed % 2])
    edges = torch.randint(POINTS, (2, 70), generator=random)
    edges[:, 5 : 7 + seed] = torch.arange(2 + seed)
    return Graphs(
        x=torch.randn(POINTS, 4, generator=random),
        pos=torch.rand(POINTS, 3, generator=random),
        batch=torch.arange(3).repeat_interleave(sizes),
        edges=edges,
        weights=torch.rand(70, generator=random) + 0.1,
        kinds=torch.randint(3, (POINTS,), generator=random),
    )


class Model(nn.Module):
    def __init__(self, call, layer=None):
        super().__init__()
        self.call = call
        self.layer = layer
        for name, tensor in self.state_dict().items():  # so that no bias is 0 and no scale is 1
            if tensor.is_floating_point():
                tensor += 0.3 * torch.rand_like(tensor) - (0 if "running_var" in name else 0.15)
        self.eval()

    def forward(self, *fields):
        inputs = Graphs(*fields)
        return self.call(inputs) if self.layer is None else self.call(self.layer, inputs)


def mlp(*widths):
    return gnn.MLP(list(widths), act="tanh")


def thirds(g):
    return torch.arange(POINTS) // 10


def near(g, **options):
    return radius_graph(g.pos, 0.45, g.batch, **options)


def offsets(g, edges):
    return g.pos[edges[0]] - g.pos[edges[1]]


def every_node_looped(g):
    """The only edges that ClusterGCNConv accepts when it adds no loops: exactly as many loops as nodes."""
    others = torch.stack([g.edges[0], (g.edges[0] + 1 + g.edges[1] % 7) % POINTS])
    return torch.cat([others, torch.arange(POINTS).flip(0).expand(2, -1)], 1)


def without_grad(layer, g):
    with torch.no_grad():
        edges = near(g)
        lengths = offsets(g, edges).norm(dim=1)
    return layer(g.x, edges, lengths)


def scaled_lengths(layer, g):
    edges = near(g)
    lengths = offsets(g, edges).norm(dim=-1) - 5
    return layer(g.x, edges, (lengths - lengths.mean()) / lengths.max() + lengths.min() / lengths.sum())


def merged_heads(layer, g):
    source, target = near(g)
    heads = layer(g.x[source].view(-1, 2))
    return utils.scatter(heads.view(-1, 6) - heads.mean(), target, 0, POINTS, "max")


def dense_adjacency(g):
    row, col = near(g)
    adjacency = torch.zeros(POINTS, POINTS)
    adjacency[row, col] = (g.pos[row] - g.pos[col]).norm(dim=1)
    return adjacency


def added_by_hand(g):
    row, col = near(g)
    total = g.x.clone()
    total[:, :3].index_add_(0, col, 1 / (g.pos[row] - g.pos[col]).norm(dim=1, keepdim=True).expand(-1, 3))
    return total


def shifted(g):
    return g.pos[::2] + 0.02


# A function of the inputs.
FUNCTIONS = {
    "knn": lambda g: gnn.knn(g.pos, shifted(g), 4, g.batch, g.batch[::2]),
    "knn-one-cloud": lambda g: gnn.pool.knn(g.x, g.x[:7] * 2, 5),
    "knn-more-than-all": lambda g: gnn.pool.knn(g.pos, shifted(g), 50, g.batch, g.batch[::2], batch_size=3),
    "knn-1d": lambda g: gnn.pool.knn(g.pos[:, 0], g.pos[:, 1], 3, g.batch, g.batch),
    "knn-float64": lambda g: gnn.pool.knn(g.pos.double() + 1e9, shifted(g).double() + 1e9, 3),
    "knn-graph": lambda g: knn_graph(g.pos, 4, g.batch),
    "knn-graph-loop-flow": lambda g: knn_graph(g.pos, 4, g.batch, loop=True, flow="target_to_source"),
    "knn-graph-far": lambda g: knn_graph(g.pos + 3000 * (g.batch[:, None] - 0.5), 3, g.batch),
    "knn-graph-more-than-all": lambda g: knn_graph(g.pos, 40),
    "radius": lambda g: gnn.radius(g.pos, shifted(g), 0.5, g.batch, g.batch[::2]),
    "radius-on-a-lattice": lambda g: gnn.radius((g.pos * 4).floor(), (g.pos * 3).floor(), 2.0),
    "radius-graph": near,
    "radius-graph-loop-flow": lambda g: near(g, loop=True, flow="target_to_source", max_num_neighbors=14),
    "radius-graph-1d-far": lambda g: radius_graph(g.pos[:, 0] + 5000, 0.2, g.batch),
    "nearest": lambda g: gnn.nearest(g.pos, shifted(g), g.batch, g.batch[::2]),
    "nearest-1d": lambda g: gnn.nearest(g.pos[:, 0], g.pos[:9, 1]),
    "fps": lambda g: gnn.fps(g.pos, ratio=0.3, random_start=False),
    "fps-rounded-up": lambda g: gnn.fps(g.weights[:50], ratio=0.3, random_start=False),
    "fps-equal-clouds": lambda g: gnn.fps(g.pos + 100, thirds(g), 0.45, False, batch_size=3),
    "interpolate": lambda g: gnn.knn_interpolate(g.x[::2], g.pos[::2], g.pos, g.batch[::2], g.batch),
    "interpolate-unpool": lambda g: gnn.unpool.knn_interpolate(g.x[:5], g.pos[:5] + 900, g.pos + 900, k=7),
    "degree": lambda g: utils.degree(near(g)[1], POINTS),
    "edges-per-graph": lambda g: utils.degree(g.batch[near(g)[0]], 3, torch.long),
    "renumbered-edges": lambda g: (near(g) + 100).t().contiguous().t(),
    "both-directions": lambda g: torch.cat([near(g), knn_graph(g.x, 2, g.batch).flip(0)], 1),
    "remove-loops": lambda g: utils.remove_self_loops(g.edges)[0],
    "weight-without-loops": lambda g: utils.remove_self_loops(g.edges, g.weights - 9)[1].amax(0),
    "both-ends": lambda g: utils.degree(near(g).flatten(), POINTS),
    "dense-adjacency": dense_adjacency,
    "added-by-hand": added_by_hand,
}


def on_edges(layer, g):
    return layer(g.x, g.edges)


def on_weighted(layer, g):
    return layer(g.x, g.edges, g.weights)


def on_near(layer, g):
    return layer(g.x, near(g))


def on_knn(layer, g):
    return layer(g.x, knn_graph(g.pos, 4, g.batch))


def on_batch(layer, g):
    return layer(g.x, g.batch)


def on_sized_batch(layer, g):
    return layer(g.x, g.batch, 3)


def on_positions(layer, g):
    return layer(g.x, g.pos, near(g))


def on_offsets(layer, g):
    edges = near(g)
    return layer(g.x, edges, offsets(g, edges))


def on_lengths(layer, g):
    edges = near(g, loop=True)
    return layer(g.x, edges, offsets(g, edges).norm(dim=-1) + 0.5)


def on_pair(layer, g):
    return layer((g.x, g.pos[:9]), torch.stack([g.edges[0], g.edges[1] % 9]))


class AttentivePooling(gnn.MessagePassing):
    """As in RandLA-Net, `softmax` is not told the number of nodes."""

    def forward(self, x, edges):
        return self.propagate(edges, x=x)

    def message(self, x_j, index):
        return utils.softmax(x_j, index) * x_j


# How to call a layer, and how to make it.
LAYERS = {
    "dynamic-edge": (on_batch, lambda: gnn.DynamicEdgeConv(mlp(8, 6, 5), 4)),
    "dynamic-edge-one-cloud": (lambda m, g: m(g.x), lambda: gnn.DynamicEdgeConv(mlp(8, 5), 3, "mean")),
    "gravnet": (on_batch, lambda: gnn.GravNetConv(4, 5, 3, 6, 4)),
    "xconv": (lambda m, g: m(g.x, g.pos, thirds(g)), lambda: gnn.XConv(4, 6, 3, 3, 4, dilation=2)),
    "cluster": (on_edges, lambda: gnn.ClusterGCNConv(4, 5, diag_lambda=0.7)),
    "cluster-options": (
        on_edges,
        lambda: gnn.ClusterGCNConv(4, 5, 0.2, bias=False, aggr="max", flow="target_to_source"),
    ),
    "cluster-own-loops": (
        lambda m, g: m(g.x, every_node_looped(g)),
        lambda: gnn.ClusterGCNConv(4, 5, 0.7, add_self_loops=False),
    ),
    "cluster-near": (on_near, lambda: gnn.ClusterGCNConv(4, 5, 0.7, aggr="mean")),
    "cluster-near-own-loops": (
        lambda m, g: m(g.x, near(g, loop=True)),
        lambda: gnn.ClusterGCNConv(4, 5, 0.7, add_self_loops=False),
    ),
    "mf": (on_edges, lambda: gnn.MFConv(4, 5, max_degree=3)),
    "mf-options": (on_edges, lambda: gnn.MFConv(4, 5, 2, bias=False, aggr="mean", flow="target_to_source")),
    "mf-pair": (on_pair, lambda: gnn.MFConv((4, 3), 5)),
    "mf-no-root": (lambda m, g: m((g.x, None), g.edges, (POINTS, POINTS)), lambda: gnn.MFConv(4, 5, 0)),
    "mf-stacked": (lambda m, g: m(torch.stack([g.x, -g.x]), near(g)), lambda: gnn.MFConv(4, 5, 4)),
    "hetero": (lambda m, g: m(g.x, g.kinds), lambda: gnn.HeteroLinear(4, 5, 4)),
    "hetero-options": (lambda m, g: m(g.x, g.batch), lambda: gnn.HeteroLinear(4, 5, 3, True, bias=False)),
    "hetero-on-edges": (
        lambda m, g: utils.scatter(m(g.x[near(g)[0]], g.kinds[near(g)[0]]), near(g)[1], 0, POINTS),
        lambda: gnn.HeteroLinear(4, 5, 3),
    ),
    "instance": (on_sized_batch, lambda: gnn.InstanceNorm(4, eps=0.01)),
    "instance-affine": (lambda m, g: m(g.x, g.batch, batch_size=5), lambda: gnn.InstanceNorm(4, affine=True)),
    "instance-running": (on_batch, lambda: gnn.InstanceNorm(4, affine=True, track_running_stats=True)),
    "instance-one-graph": (lambda m, g: m(g.x), lambda: gnn.InstanceNorm(4, affine=True)),
    "lstm": (
        lambda m, g: m(g.x, g.batch, dim_size=3, max_num_elements=POINTS),
        lambda: gnn.aggr.LSTMAggregation(4, 5),
    ),
    "gru-truncated": (
        lambda m, g: m(g.x, g.batch, dim_size=3, max_num_elements=8),
        lambda: gnn.aggr.GRUAggregation(4, 5),
    ),
    "gcn": (on_edges, lambda: gnn.GCNConv(4, 5)),
    "gcn-weighted": (on_weighted, lambda: gnn.GCNConv(4, 5, improved=True)),
    "gcn-near": (on_near, lambda: gnn.GCNConv(4, 5)),
    "gcn-near-weighted": (on_lengths, lambda: gnn.GCNConv(4, 5)),
    "gcn-near-no-loops": (on_near, lambda: gnn.GCNConv(4, 5, add_self_loops=False)),
    "gat": (on_weighted, lambda: gnn.GATConv(4, 5, heads=2, edge_dim=1)),
    "gat-near": (on_offsets, lambda: gnn.GATConv(4, 5, heads=3, concat=False, edge_dim=3)),
    "gatv2-knn": (on_knn, lambda: gnn.GATv2Conv(4, 5, heads=2)),
    "cheb": (on_edges, lambda: gnn.ChebConv(4, 5, 3)),
    "cheb-weighted": (on_weighted, lambda: gnn.ChebConv(4, 5, 3, normalization=None)),
    "cheb-near": (
        lambda m, g: m(g.x, near(g), None, g.batch, torch.tensor([2.0, 3.0, 1.5])),
        lambda: gnn.ChebConv(4, 5, 2, normalization="rw"),
    ),
    **{
        f"sage-{aggr}": (on_near, lambda aggr=aggr: gnn.SAGEConv(4, 5, aggr))
        for aggr in ("sum", "mean", "max", "min", "mul", "std", "softmax")
    },
    "edge": (on_near, lambda: gnn.EdgeConv(mlp(8, 6, 5))),
    "gin": (on_knn, lambda: gnn.GINConv(mlp(4, 5))),
    "transformer": (on_offsets, lambda: gnn.TransformerConv(4, 5, heads=2, edge_dim=3, beta=True)),
    "nn-conv": (on_offsets, lambda: gnn.NNConv(4, 5, mlp(3, 20))),
    "gmm": (on_offsets, lambda: gnn.GMMConv(4, 5, 3, 2)),
    "pointnet": (on_positions, lambda: gnn.PointNetConv(mlp(7, 6), mlp(6, 5))),
    "point-transformer": (on_positions, lambda: gnn.PointTransformerConv(4, 5)),
    "ppf": (lambda m, g: m(g.x, g.pos, g.x[:, :3], near(g)), lambda: gnn.PPFConv(mlp(8, 5))),
    "attentive-pooling": (on_near, AttentivePooling),
    "merged-heads": (merged_heads, lambda: nn.Linear(2, 3)),
    "no-grad": (without_grad, lambda: gnn.GraphConv(4, 5)),
    "edge-statistics": (scaled_lengths, lambda: gnn.GraphConv(4, 5)),
}

NAMES = [*FUNCTIONS, *LAYERS]


def build(name):
    if name in FUNCTIONS:
        return Model(FUNCTIONS[name])
    call, make = LAYERS[name]
    return Model(call, make())
