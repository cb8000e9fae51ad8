"""The opaque operators that search among points: their static shapes, and what they compute.

An edge list has one slot for each neighbour that a point may have, nearest first. An unused slot holds -1
in both rows. `site` names the call that was substituted. The engine reads the arguments by these names.
"""

import math
import warnings

import torch
from torch import Tensor
from torch.library import custom_op

_BLOCK = 1 << 24  # coordinate differences held at a time


def _points(x: Tensor) -> Tensor:
    return x.detach().reshape(len(x), -1).to(torch.promote_types(x.dtype, torch.float32))


def _distances(x: Tensor, y: Tensor, batch_x: Tensor | None, batch_y: Tensor | None) -> Tensor:
    """Squared distances with a row for each y, and infinity between graphs.

    Subtracting first keeps the precision that |x|² - 2xy + |y|² loses far from the origin.
    """
    x, y = _points(x), _points(y)
    blocks = y.split(max(1, _BLOCK // x.numel()))
    distances = torch.cat([(block[:, None] - x).square().sum(-1) for block in blocks])
    if batch_x is not None and batch_y is not None:
        distances.masked_fill_(batch_y[:, None] != batch_x, math.inf)
    return distances


def _direction(x: Tensor, cosine: bool) -> Tensor:
    return torch.nn.functional.normalize(_points(x), dim=1) if cosine else x


def _edges(distances: Tensor, limit: int, bound: float = math.inf) -> Tensor:
    nearest, columns = distances.topk(min(limit, distances.size(1)), largest=False)
    rows = torch.arange(len(distances), device=distances.device)[:, None].expand_as(columns)
    return torch.stack([rows, columns]).masked_fill(~(nearest < bound), -1).flatten(1)


def _graph_distances(x: Tensor, batch: Tensor | None, loop: bool) -> Tensor:
    distances = _distances(x, x, batch, batch)
    return distances if loop else distances.fill_diagonal_(math.inf)


def _directed(edges: Tensor, flow: str) -> Tensor:
    return edges.flip(0) if flow == "source_to_target" else edges


def _edges_within(distances: Tensor, r: float, limit: int, site: str) -> Tensor:
    most = int((distances < r * r).sum(1).max())
    if most > limit:
        warnings.warn(
            f"{site}: a point has {most} neighbours in range, and max_num_neighbors is {limit}. passlens "
            "keeps the nearest, where PyG keeps arbitrary ones, so results differ.",
            stacklevel=1,
        )
    return _edges(distances, limit, r * r)


def _edge_list(x: Tensor, queries: int, limit: int, loop: bool = True) -> Tensor:
    return x.new_empty(2, queries * torch.sym_min(limit, x.size(0) - int(not loop)), dtype=torch.long)


@custom_op("passlens::knn", mutates_args=())
def knn(
    x: Tensor, y: Tensor, k: int, batch_x: Tensor | None, batch_y: Tensor | None, cosine: bool, site: str
) -> Tensor:
    return _edges(_distances(_direction(x, cosine), _direction(y, cosine), batch_x, batch_y), k)


@custom_op("passlens::knn_graph", mutates_args=())
def knn_graph(
    x: Tensor, k: int, batch: Tensor | None, loop: bool, flow: str, cosine: bool, site: str
) -> Tensor:
    distances = _graph_distances(_direction(x, cosine), batch, loop)
    return _directed(_edges(distances, min(k, len(x) - (not loop))), flow)


@custom_op("passlens::radius", mutates_args=())
def radius(
    x: Tensor,
    y: Tensor,
    r: float,
    batch_x: Tensor | None,
    batch_y: Tensor | None,
    max_num_neighbors: int,
    site: str,
) -> Tensor:
    return _edges_within(_distances(x, y, batch_x, batch_y), r, max_num_neighbors, site)


@custom_op("passlens::radius_graph", mutates_args=())
def radius_graph(
    x: Tensor, r: float, batch: Tensor | None, loop: bool, max_num_neighbors: int, flow: str, site: str
) -> Tensor:
    limit = min(max_num_neighbors, len(x) - (not loop))
    return _directed(_edges_within(_graph_distances(x, batch, loop), r, limit, site), flow)


@custom_op("passlens::nearest", mutates_args=())
def nearest(x: Tensor, y: Tensor, batch_x: Tensor | None, batch_y: Tensor | None, site: str) -> Tensor:
    return _distances(y, x, batch_y, batch_x).argmin(1)


@custom_op("passlens::knn_interpolate", mutates_args=())
def knn_interpolate(
    x: Tensor, pos_x: Tensor, pos_y: Tensor, batch_x: Tensor | None, batch_y: Tensor | None, k: int, site: str
) -> Tensor:
    distances, neighbours = _distances(pos_x, pos_y, batch_x, batch_y).topk(min(k, len(x)), largest=False)
    weights = distances.clamp(min=1e-16).reciprocal()[..., None]
    mean = (x[neighbours] * weights).sum(1) / weights.sum(1)
    return mean.to(torch.promote_types(x.dtype, pos_x.dtype))


def farthest_points(cloud: Tensor, count: int) -> Tensor:
    """Picks the first point, and then each time the one that is farthest from all those picked."""
    cloud = _points(cloud)
    picked = torch.zeros(count, dtype=torch.long, device=cloud.device)
    gap = torch.full_like(cloud[:, 0], math.inf)
    for i in range(1, count):
        gap = torch.minimum(gap, (cloud - cloud[picked[i - 1]]).square().sum(1))
        picked[i] = gap.argmax()
    return picked


@custom_op("passlens::fps", mutates_args=())
def fps(
    x: Tensor, batch: Tensor | None, batch_size: int, count: int, random_start: bool, site: str
) -> Tensor:
    size = len(x) // batch_size
    if batch is not None and not torch.equal(batch, torch.arange(len(x)).to(batch) // size):
        raise ValueError(f"{site} was exported for {batch_size} clouds of {size} points each")
    return torch.cat([farthest_points(cloud, count) + i * size for i, cloud in enumerate(x.split(size))])


knn.register_fake(lambda x, y, k, *_: _edge_list(x, y.size(0), k))
knn_graph.register_fake(lambda x, k, batch, loop, *_: _edge_list(x, x.size(0), k, loop))
radius.register_fake(lambda x, y, r, batch_x, batch_y, limit, site: _edge_list(x, y.size(0), limit))
radius_graph.register_fake(lambda x, r, batch, loop, limit, *_: _edge_list(x, x.size(0), limit, loop))
nearest.register_fake(lambda x, *_: x.new_empty(x.size(0), dtype=torch.long))
knn_interpolate.register_fake(
    lambda x, pos_x, pos_y, *_: x.new_empty(
        pos_y.size(0), x.size(1), dtype=torch.promote_types(x.dtype, pos_x.dtype)
    )
)
fps.register_fake(lambda x, batch, clouds, count, *_: x.new_empty(clouds * count, dtype=torch.long))
