"""Sizes that PyG reads from the data unless it is told them. An export has no data to read."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from passlens._swap import Function

default_batch_size: int | None = None  # set by the innermost scope that names one

# What earlier calls have shown about an index, for a later call that is not told its size.
_batch_vectors = WeakIdKeyDictionary()
_node_counts = WeakIdKeyDictionary()  # by the storage of an edge list, which its two rows share


def _takes_notes() -> bool:
    """A strict export would trace the dictionaries, and cannot."""
    return torch.compiler.is_exporting() and not torch.compiler.is_dynamo_compiling()


def note_batches(*batches: Tensor | None) -> None:
    if _takes_notes():
        _batch_vectors.update((batch, True) for batch in batches if batch is not None)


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


global_pool = needs_batch_size("size")
graph_norm = needs_batch_size("batch_size", position=3)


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
        dim_size = _result_size(site, index)
    return original(src, index, dim, dim_size, reduce)


def aggregation(
    site: str,
    original: Function,
    self: Any,
    x: Tensor,
    index: Tensor | None = None,
    ptr: Tensor | None = None,
    dim_size: int | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Under `disable_dynamic_shapes`, PyG insists on `dim_size` even where it needs no data to find it."""
    if dim_size is None:
        if ptr is not None:
            dim_size = ptr.numel() - 1
        elif index is None:
            dim_size = 1
        elif torch.compiler.is_exporting():
            dim_size = _result_size(type(self).__name__, index)
        else:
            dim_size = int(index.max()) + 1 if index.numel() else 0
    return original(self, x, index, ptr, dim_size, *args, **kwargs)


def _result_size(site: str, index: Tensor) -> int:
    if not _takes_notes() or index not in _batch_vectors:
        raise ValueError(f"{site} would read the size of its result from the data. Pass `dim_size` to it.")
    return batch_size_for(site, "dim_size", None)


def check_input(site: str, original: Function, self: Any, edge_index: Any, size: Any) -> Any:
    """Message passing starts here, and fills in the returned list as it meets the nodes' features."""
    counts = original(self, edge_index, size)
    if _takes_notes() and is_plain(edge_index):
        _node_counts[edge_index.untyped_storage()] = counts
    return counts


def softmax(
    site: str,
    original: Function,
    src: Tensor,
    index: Tensor | None = None,
    ptr: Tensor | None = None,
    num_nodes: int | None = None,
    dim: int = 0,
) -> Any:
    """Any `num_nodes` that is large enough gives the same result."""
    if _takes_notes() and num_nodes is None and index is not None and is_plain(index):
        counts = [count for count in _node_counts.get(index.untyped_storage(), ()) if count is not None]
        if counts:
            num_nodes = functools.reduce(torch.sym_max, counts)
        elif index in _batch_vectors:
            num_nodes = batch_size_for(site, "num_nodes", None)
    return original(src, index, ptr, num_nodes, dim)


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
