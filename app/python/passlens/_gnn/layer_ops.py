"""The opaque operators for the data-dependent part of a layer: their shapes, and what they compute.

`site` names the call that was substituted. The engine reads the arguments by these names.
"""

import torch
from torch import Tensor
from torch.library import custom_op
from torch.nn.functional import linear


def _without_loops(edge_index: Tensor) -> Tensor:
    return edge_index.masked_fill(edge_index[0] == edge_index[1], -1).contiguous()


@custom_op("passlens::remove_self_loops", mutates_args=())
def remove_self_loops(edge_index: Tensor, edge_attr: Tensor | None, site: str) -> list[Tensor]:
    """Turns each loop into padding. Returns the edges and, if there are any, their attributes."""
    edges = _without_loops(edge_index)
    if edge_attr is None:
        return [edges]
    attributes = edge_attr.clone(memory_format=torch.contiguous_format)
    attributes[edges[0] < 0] = -1 if attributes.dtype.is_signed and not attributes.is_floating_point() else 0
    return [edges, attributes]


@remove_self_loops.register_fake
def _(edge_index: Tensor, edge_attr: Tensor | None, site: str) -> list[Tensor]:
    return [tensor.new_empty(tensor.shape) for tensor in (edge_index, edge_attr) if tensor is not None]


@custom_op("passlens::cluster_gcn_norm", mutates_args=())
def cluster_gcn_norm(
    edge_index: Tensor, num_nodes: int, diag_lambda: float, add_self_loops: bool, site: str
) -> list[Tensor]:
    """The edges of a ClusterGCNConv, and their weights: 1 / degree, and `diag_lambda` more of it on loops."""
    edges = edge_index.clone(memory_format=torch.contiguous_format)
    if add_self_loops:
        edges = torch.cat([_without_loops(edges), torch.arange(num_nodes).to(edges).expand(2, -1)], 1)
    source, target = edges
    share = 1 / torch.bincount(target[target >= 0], minlength=num_nodes).clamp(min=1)
    is_loop = (source == target) & (target >= 0)
    loop_number = (is_loop.cumsum(0) - 1).clamp(0, num_nodes - 1)  # PyG pairs the nth loop with node n
    return [edges, (share[target] + diag_lambda * is_loop * share[loop_number]).float()]


@cluster_gcn_norm.register_fake
def _(
    edge_index: Tensor, num_nodes: int, diag_lambda: float, add_self_loops: bool, site: str
) -> list[Tensor]:
    length = edge_index.size(1) + (num_nodes if add_self_loops else 0)
    return [edge_index.new_empty(2, length), edge_index.new_empty(length, dtype=torch.float32)]


@custom_op("passlens::mf_conv", mutates_args=())
def mf_conv(
    h: Tensor,
    root: Tensor | None,
    index: Tensor,
    weights: list[Tensor],
    biases: list[Tensor],
    root_weights: list[Tensor],
    node_dim: int,
    site: str,
) -> Tensor:
    """Transforms each node with the weights for its degree: the number of times that `index` names it."""
    degree = torch.bincount(index[index >= 0], minlength=h.size(node_dim)).clamp(max=len(weights) - 1)
    out = h.new_empty(*h.shape[:-1], weights[0].size(0))
    for d, weight in enumerate(weights):
        value = linear(h, weight, biases[d] if biases else None)
        if root is not None:
            value = value + linear(root, root_weights[d])
        out.movedim(node_dim, 0)[degree == d] = value.movedim(node_dim, 0)[degree == d]
    return out


@custom_op("passlens::hetero_linear", mutates_args=())
def hetero_linear(x: Tensor, type_vec: Tensor, weight: Tensor, bias: Tensor | None, site: str) -> Tensor:
    out = (x @ weight)[type_vec, torch.arange(len(x), device=x.device)]
    return out if bias is None else out + bias[type_vec]


@custom_op("passlens::instance_norm", mutates_args=())
def instance_norm(
    x: Tensor,
    batch: Tensor | None,
    batch_size: int,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    eps: float,
    site: str,
) -> Tensor:
    """Normalizes each graph by the running statistics where they are given, and otherwise by its own."""
    out = x.new_empty(x.shape)
    for graph in range(batch_size):
        rows = slice(None) if batch is None or running_mean is not None else batch == graph
        mean = x[rows].mean(0) if running_mean is None else running_mean
        variance = (x[rows] - mean).square().mean(0) if running_var is None else running_var
        out[rows] = (x[rows] - mean) / (variance + eps).sqrt()
    return out if weight is None or bias is None else out * weight + bias


mf_conv.register_fake(lambda h, root, index, weights, *_: h.new_empty(*h.shape[:-1], weights[0].size(0)))
hetero_linear.register_fake(lambda x, type_vec, weight, *_: x.new_empty(x.size(0), weight.size(2)))
instance_norm.register_fake(lambda x, *_: x.new_empty(x.shape))
