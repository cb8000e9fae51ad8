"""Replacements for `torch.ops.pyg.*`, which PyG calls from version 2.8 on.

These operators take the offsets at which graphs begin, and the number of those depends on the data. So PyG's
layers are kept from converting their batch vectors: `keep_batch` hands them through instead.
"""

from typing import Any, NamedTuple

from torch import Tensor

from passlens._gnn import search
from passlens._swap import Function


class _Batch(NamedTuple):
    vector: Tensor


_Offsets = Tensor | _Batch | None


def keep_batch(site: str, original: Function, index: Tensor, size: int | None = None) -> _Batch:
    return _Batch(index)


def _batch(x: Tensor, ptr: _Offsets) -> Tensor | None:
    if isinstance(ptr, _Batch):
        return ptr.vector
    return None if ptr is None else search.batch_from_ptr(x, ptr)


def knn(
    site: str,
    original: Function | None,
    x: Tensor,
    y: Tensor,
    ptr_x: _Offsets = None,
    ptr_y: _Offsets = None,
    k: int = 1,
    cosine: bool = False,
    num_workers: int = 1,
) -> Tensor:
    return search.knn(site, original, x, y, k, _batch(x, ptr_x), _batch(y, ptr_y), cosine)


def radius(
    site: str,
    original: Function | None,
    x: Tensor,
    y: Tensor,
    ptr_x: _Offsets = None,
    ptr_y: _Offsets = None,
    r: float = 1.0,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    ignore_same_index: bool = False,
) -> Tensor:
    batch_x = _batch(x, ptr_x)
    if not ignore_same_index:
        return search.radius(site, original, x, y, r, batch_x, _batch(y, ptr_y), max_num_neighbors)
    if x is not y:
        raise ValueError(f"{site}: ignore_same_index is supported only where x and y are the same tensor")
    return search.radius_graph(site, original, x, r, batch_x, False, max_num_neighbors, "target_to_source")


def nearest(
    site: str, original: Function | None, x: Tensor, y: Tensor, ptr_x: _Offsets = None, ptr_y: _Offsets = None
) -> Any:
    return search.nearest(site, original, x, y, _batch(x, ptr_x), _batch(y, ptr_y))


def fps(
    site: str,
    original: Function | None,
    src: Tensor,
    ptr: Tensor,
    ratio: float = 0.5,
    random_start: bool = True,
) -> Any:
    return search.cluster_fps(site, original, src, None, ratio, random_start, None, ptr)
