"""Replacements for the searches among points, with the parameters of PyG and torch_cluster.

Under export each yields its opaque operator. In eager mode the same operator runs and its padding is dropped,
so that any layer can follow, and neither torch_cluster nor pyg-lib is needed.
"""

import math
from typing import Any

import torch
from torch import Tensor

from passlens._gnn import search_ops as ops
from passlens._gnn import sizes
from passlens._swap import Function


def _trimmed(edges: Tensor) -> Tensor:
    return edges if torch.compiler.is_exporting() else edges[:, edges[0] >= 0]


def _no_edges(x: Tensor) -> Tensor:
    return x.new_zeros(2, 0, dtype=torch.long)


def _batches(
    x: Tensor, y: Tensor, batch_x: Tensor | None, batch_y: Tensor | None, batch_size: int | None = None
) -> tuple[Tensor | None, Tensor | None]:
    """Both batch vectors or neither. Points that have none are in graph 0."""
    sizes.note_batches(batch_x, batch_y)
    if batch_size == 1 or (batch_x is None and batch_y is None):
        return None, None
    return (
        x.new_zeros(x.size(0), dtype=torch.long) if batch_x is None else batch_x,
        y.new_zeros(y.size(0), dtype=torch.long) if batch_y is None else batch_y,
    )


def _checked_flow(flow: str) -> str:
    if flow not in ("source_to_target", "target_to_source"):
        raise ValueError(f"flow must be 'source_to_target' or 'target_to_source', not {flow!r}")
    return flow


def knn(
    site: str,
    original: Function | None,
    x: Tensor,
    y: Tensor,
    k: int,
    batch_x: Tensor | None = None,
    batch_y: Tensor | None = None,
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    if x.numel() == 0 or y.numel() == 0:
        return _no_edges(x)
    return _trimmed(ops.knn(x, y, k, *_batches(x, y, batch_x, batch_y, batch_size), cosine, site))


def knn_graph(
    site: str,
    original: Function | None,
    x: Tensor,
    k: int,
    batch: Tensor | None = None,
    loop: bool = False,
    flow: str = "source_to_target",
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    if x.numel() == 0:
        return _no_edges(x)
    batch, _ = _batches(x, x, batch, batch, batch_size)
    return _trimmed(ops.knn_graph(x, k, batch, loop, _checked_flow(flow), cosine, site))


def radius(
    site: str,
    original: Function | None,
    x: Tensor,
    y: Tensor,
    r: float,
    batch_x: Tensor | None = None,
    batch_y: Tensor | None = None,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    if x.numel() == 0 or y.numel() == 0:
        return _no_edges(x)
    batches = _batches(x, y, batch_x, batch_y, batch_size)
    return _trimmed(ops.radius(x, y, float(r), *batches, max_num_neighbors, site))


def radius_graph(
    site: str,
    original: Function | None,
    x: Tensor,
    r: float,
    batch: Tensor | None = None,
    loop: bool = False,
    max_num_neighbors: int = 32,
    flow: str = "source_to_target",
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    if x.numel() == 0:
        return _no_edges(x)
    batch, _ = _batches(x, x, batch, batch, batch_size)
    return _trimmed(ops.radius_graph(x, float(r), batch, loop, max_num_neighbors, _checked_flow(flow), site))


def nearest(
    site: str,
    original: Function | None,
    x: Tensor,
    y: Tensor,
    batch_x: Tensor | None = None,
    batch_y: Tensor | None = None,
) -> Any:
    batch_x, batch_y = _batches(x, y, batch_x, batch_y)
    checkable = not torch.compiler.is_exporting()
    if checkable and batch_x is not None and batch_y is not None and not torch.isin(batch_x, batch_y).all():
        raise ValueError(f"{site}: a graph in batch_x has no point in batch_y")
    return ops.nearest(x, y, batch_x, batch_y, site)


def knn_interpolate(
    site: str,
    original: Function,
    x: Tensor,
    pos_x: Tensor,
    pos_y: Tensor,
    batch_x: Tensor | None = None,
    batch_y: Tensor | None = None,
    k: int = 3,
    num_workers: int = 1,
) -> Any:
    if not torch.compiler.is_exporting() or x.dim() != 2:
        return original(x, pos_x, pos_y, batch_x, batch_y, k, num_workers)  # its knn is substituted
    return ops.knn_interpolate(x, pos_x, pos_y, *_batches(pos_x, pos_y, batch_x, batch_y), k, site)


def _sample_count(points: int, ratio: float) -> int:
    """Rounds as PyG does, which multiplies in float32: 0.3 of 50 points is 16."""

    def single(value: float) -> float:
        fraction, exponent = math.frexp(value)
        return math.ldexp(round(fraction * 2**24), exponent - 24)

    return math.ceil(single(single(points) * single(ratio)))


def fps(
    site: str,
    original: Function | None,
    x: Tensor,
    batch: Tensor | None = None,
    ratio: Tensor | float | None = 0.5,
    random_start: bool = True,
    batch_size: int | None = None,
) -> Any:
    ratio = 0.5 if ratio is None else ratio
    if not torch.compiler.is_exporting():
        counts = [len(x)] if batch is None else torch.bincount(batch).tolist()
        ratios = torch.as_tensor(ratio).expand(len(counts)).tolist()
        clouds = torch.arange(len(x), device=x.device).split(counts)
        return torch.cat(
            [
                cloud[ops.farthest_points(x[cloud], _sample_count(len(cloud), share))]
                if len(cloud)
                else cloud
                for cloud, share in zip(clouds, ratios, strict=True)
            ]
        )
    if isinstance(ratio, Tensor):
        raise ValueError(f"{site} would read the number of samples from a tensor. Pass `ratio` as a float.")
    sizes.note_batches(batch)
    batch_size = 1 if batch is None else sizes.batch_size_for(site, "batch_size", batch_size)
    if x.size(0) % batch_size:
        raise ValueError(
            f"{site} is static only for clouds of equal size, and {x.size(0)} points do not divide into "
            f"batch_size={batch_size} of them."
        )
    return ops.fps(
        x, batch, batch_size, _sample_count(int(x.size(0)) // batch_size, ratio), random_start, site
    )


def cluster_fps(
    site: str,
    original: Function | None,
    src: Tensor,
    batch: Tensor | None = None,
    ratio: Tensor | float | None = None,
    random_start: bool = True,
    batch_size: int | None = None,
    ptr: Tensor | list[int] | None = None,
) -> Any:
    if ptr is not None:
        batch, batch_size = batch_from_ptr(src, torch.as_tensor(ptr, device=src.device)), len(ptr) - 1
    return fps(site, original, src, batch, ratio, random_start, batch_size)


def batch_from_ptr(x: Tensor, ptr: Tensor) -> Tensor:
    """The graph of each point, from the offsets at which the graphs begin."""
    return (torch.arange(x.size(0), device=x.device)[:, None] >= ptr[1:]).sum(1)
