"""Sizes that PyG reads from the data unless it is told them. An export has no data to read."""

from typing import Any

import torch
from torch import Tensor

from passlens._swap import Function

default_batch_size: int | None = None  # set by the innermost scope that names one


def batch_size_for(site: str, argument: str, given: int | None) -> int:
    """The number of graphs in a batch, or an error that says how to give it."""
    size = default_batch_size if given is None else given
    if size is None:
        raise ValueError(
            f"{site} would read the number of graphs from the data. Pass `{argument}` to it, "
            "or open the scope as `passlens.substitutions(batch_size=...)`."
        )
    return size


def needs_batch_size(argument: str, position: int = 2) -> Function:
    """A replacement for a function that takes `batch` and, right after it at `position`, their number."""

    def call(site: str, original: Function, /, *args: Any, **kwargs: Any) -> Any:
        batch = args[position - 1] if len(args) >= position else kwargs.get("batch")
        if torch.compiler.is_exporting() and batch is not None:
            given = args[position] if len(args) > position else kwargs.get(argument)
            args, kwargs = args[:position], {**kwargs, argument: batch_size_for(site, argument, given)}
        return original(*args, **kwargs)

    return call


def layer_norm(
    site: str,
    original: Function,
    self: Any,
    x: Tensor,
    batch: Tensor | None = None,
    batch_size: int | None = None,
) -> Any:
    if torch.compiler.is_exporting() and batch is not None and self.mode == "graph":
        batch_size = batch_size_for(site, "batch_size", batch_size)
    return original(self, x, batch, batch_size)


def scatter(
    site: str,
    original: Function,
    src: Tensor,
    index: Tensor,
    dim: int = 0,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Any:
    if torch.compiler.is_exporting() and dim_size is None:
        raise ValueError(f"{site} would read the size of its result from the data. Pass `dim_size` to it.")
    return original(src, index, dim, dim_size, reduce)


def maybe_num_nodes(site: str, original: Function, edge_index: Any, num_nodes: int | None = None) -> Any:
    if torch.compiler.is_exporting() and num_nodes is None and is_plain(edge_index):
        raise ValueError(
            "PyG would read the number of nodes from the data. Pass `num_nodes` to the function that takes "
            "this index (such as `degree`, `softmax` or `add_self_loops`)."
        )
    return original(edge_index, num_nodes)


def is_plain(index: object) -> bool:
    """Whether this is an ordinary tensor, and no sparse matrix or `EdgeIndex` with its own size."""
    return isinstance(index, Tensor) and index.layout == torch.strided and not hasattr(index, "sparse_size")
