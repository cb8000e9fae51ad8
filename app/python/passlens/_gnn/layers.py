"""Replacements for PyG's layers and self-loop utilities, with their parameters.

In eager mode the original runs. Under export, the part that depends on the data becomes an opaque operator.
Message passing itself stays ordinary nodes, so every aggregation and every subclass works as before.
"""

from typing import Any

import torch
from torch import Tensor

from passlens._gnn import layer_ops as ops
from passlens._gnn import sizes
from passlens._swap import Function


def _exporting(edge_index: object) -> bool:
    return torch.compiler.is_exporting() and sizes.is_plain(edge_index)


def assert_sorted_index(site: str, original: Function, self: Any, index: Tensor | None) -> None:
    if not torch.compiler.is_exporting():
        original(self, index)


def remove_self_loops(
    site: str, original: Function, edge_index: Tensor, edge_attr: Tensor | None = None
) -> Any:
    if not _exporting(edge_index):
        return original(edge_index, edge_attr)
    results = ops.remove_self_loops(edge_index, edge_attr, site)
    return results[0], None if edge_attr is None else results[1]


def add_remaining_self_loops(
    site: str,
    original: Function,
    edge_index: Tensor,
    edge_attr: Tensor | None = None,
    fill_value: float | Tensor | str | None = None,
    num_nodes: int | None = None,
) -> Any:
    if not _exporting(edge_index):
        return original(edge_index, edge_attr, fill_value, num_nodes)
    if num_nodes is None:
        raise ValueError(f"{site} would read the number of nodes from the data. Pass `num_nodes` to it.")
    from torch_geometric.utils.loop import compute_loop_attr

    edges, attributes = remove_self_loops(site, original, edge_index, edge_attr)
    loops = torch.arange(num_nodes, device=edges.device).expand(2, -1)
    if edge_attr is not None:
        # A loop that was there keeps its attribute. All other edges write to a spare last row.
        fresh = compute_loop_attr(edge_index, edge_attr, num_nodes, False, fill_value)
        row = edge_index[0].masked_fill(edge_index[0] != edge_index[1], num_nodes)
        kept = torch.cat([fresh, fresh[:1]]).index_put((row,), edge_attr)
        attributes = torch.cat([attributes, kept[:num_nodes]])
    return torch.cat([edges, loops], 1), attributes


def to_dense_batch(
    site: str,
    original: Function,
    x: Tensor,
    batch: Tensor | None = None,
    fill_value: float = 0.0,
    max_num_nodes: int | None = None,
    batch_size: int | None = None,
) -> Any:
    """Also in eager mode: under `disable_dynamic_shapes`, PyG 2.7 lets a large graph spill into the next."""
    if max_num_nodes is None:
        raise ValueError(
            f"{site} would read the largest graph's size from the data. Pass `max_num_nodes` to it."
        )
    if x.size(0) == 0:
        return original(x, batch, fill_value, max_num_nodes, batch_size)
    if batch is None:
        batch, batch_size = x.new_zeros(x.size(0), dtype=torch.long), batch_size or 1
    graphs = torch.arange(sizes.batch_size_for(site, "batch_size", batch_size), device=x.device)[:, None]
    rows = (batch < graphs).sum(1, keepdim=True) + torch.arange(max_num_nodes, device=x.device)
    present = rows < (batch <= graphs).sum(1, keepdim=True)
    dense = x[rows.clamp(max=x.size(0) - 1)]
    return dense.masked_fill(~present.view(*present.shape, *[1] * (x.dim() - 1)), fill_value), present


def cheb_norm(
    site: str,
    original: Function,
    self: Any,
    edge_index: Tensor,
    num_nodes: int | None,
    edge_weight: Tensor | None,
    normalization: str | None,
    lambda_max: Tensor | float | None = None,
    dtype: torch.dtype | None = None,
    batch: Tensor | None = None,
) -> Any:
    """The scaled Laplacian 2L / lambda_max - I, without the boolean mask that PyG subtracts I through."""
    if not _exporting(edge_index):
        return original(self, edge_index, num_nodes, edge_weight, normalization, lambda_max, dtype, batch)
    from torch_geometric.utils import get_laplacian

    if edge_weight is None:
        edge_weight = torch.ones_like(edge_index[0], dtype=dtype or torch.get_default_dtype())
    edges, laplacian = get_laplacian(edge_index, edge_weight, normalization, dtype, num_nodes)
    if lambda_max is None:
        lambda_max = 2 * laplacian.max()
    elif isinstance(lambda_max, Tensor) and batch is not None and lambda_max.numel() > 1:
        lambda_max = lambda_max[batch][edges[0]]
    scaled = 2 * laplacian / lambda_max
    scaled = scaled.masked_fill(scaled == torch.inf, 0)
    return edges, torch.where(edges[0] == edges[1], scaled - 1, scaled)


def cluster_gcn_conv(site: str, original: Function, self: Any, x: Tensor, edge_index: Tensor) -> Any:
    if not _exporting(edge_index):
        return original(self, x, edge_index)
    nodes = x.size(self.node_dim)
    edges, weights = ops.cluster_gcn_norm(
        edge_index, nodes, float(self.diag_lambda), self.add_self_loops, site
    )
    return self.lin_out(self.propagate(edges, x=x, edge_weight=weights)) + self.lin_root(x)


def mf_conv(
    site: str,
    original: Function,
    self: Any,
    x: Tensor | tuple[Tensor, Tensor | None],
    edge_index: Tensor,
    size: tuple[int, int] | None = None,
) -> Any:
    if not _exporting(edge_index):
        return original(self, x, edge_index, size)
    pair = (x, x) if isinstance(x, Tensor) else x
    return ops.mf_conv(
        self.propagate(edge_index, x=pair, size=size),
        pair[1],
        edge_index[1 if self.flow == "source_to_target" else 0],
        [layer.weight for layer in self.lins_l],
        [layer.bias for layer in self.lins_l if layer.bias is not None],
        [] if pair[1] is None else [layer.weight for layer in self.lins_r],
        self.node_dim,
        site,
    )


def hetero_linear(site: str, original: Function, self: Any, x: Tensor, type_vec: Tensor) -> Any:
    if not torch.compiler.is_exporting():
        return original(self, x, type_vec)
    return ops.hetero_linear(x, type_vec, self.weight, self.bias, site)


def instance_norm(
    site: str,
    original: Function,
    self: Any,
    x: Tensor,
    batch: Tensor | None = None,
    batch_size: int | None = None,
) -> Any:
    if not torch.compiler.is_exporting():
        return original(self, x, batch, batch_size)
    frozen = self.track_running_stats and not self.training
    batch_size = 1 if batch is None or frozen else sizes.batch_size_for(site, "batch_size", batch_size)
    if self.track_running_stats and self.training:
        return original(self, x, batch, batch_size)  # it updates buffers, which the operator cannot
    statistics = (self.running_mean, self.running_var) if frozen else (None, None)
    return ops.instance_norm(x, batch, batch_size, self.weight, self.bias, *statistics, self.eps, site)
