"""The built-in sites. `passlens-cli passes` lists the same ones, with the operator that each yields."""

import functools
import importlib
import pkgutil
from contextlib import ExitStack
from typing import Any, NamedTuple

from passlens import _layers, _pyg_lib, _search, _sizes
from passlens._swap import Function, swap_function, swap_value


class Site(NamedTuple):
    owner: str
    name: str
    replacement: Function  # takes the site's dotted name and the original, then the call's arguments
    everywhere: bool = True  # False for a second name of a function that has a site of its own


_NN = "torch_geometric.nn"
_UTILS = "torch_geometric.utils"
_SEARCHES = ("knn", "knn_graph", "radius", "radius_graph", "nearest")
_KNN_LAYERS = (f"{_NN}.conv.edge_conv", f"{_NN}.conv.gravnet_conv", f"{_NN}.conv.x_conv")

TORCH_CLUSTER = (
    *(Site("torch_cluster", name, getattr(_search, name)) for name in _SEARCHES),
    Site("torch_cluster", "fps", _search.cluster_fps),
)
PYG = (
    Site(_NN, "knn_interpolate", _search.knn_interpolate, everywhere=False),
    Site(f"{_NN}.unpool", "knn_interpolate", _search.knn_interpolate),
    *(Site(f"{_NN}.pool", name, getattr(_search, name)) for name in (*_SEARCHES, "fps")),
    Site(f"{_NN}.ClusterGCNConv", "forward", _layers.cluster_gcn_conv),
    Site(f"{_NN}.MFConv", "forward", _layers.mf_conv),
    Site(f"{_NN}.HeteroLinear", "forward", _layers.hetero_linear),
    Site(f"{_NN}.InstanceNorm", "forward", _layers.instance_norm),
    Site(f"{_NN}.ChebConv", "__norm__", _layers.cheb_norm),
    Site(f"{_NN}.aggr.base.Aggregation", "assert_sorted_index", _layers.assert_sorted_index),
    Site(_UTILS, "to_dense_batch", _layers.to_dense_batch),
    Site(_UTILS, "remove_self_loops", _layers.remove_self_loops),
    Site(_UTILS, "add_remaining_self_loops", _layers.add_remaining_self_loops),
)
PYG_2_7 = (
    Site(_KNN_LAYERS[0], "knn", _search.knn, everywhere=False),
    Site(_KNN_LAYERS[1], "knn", _search.knn, everywhere=False),
    Site(_KNN_LAYERS[2], "knn_graph", _search.knn_graph, everywhere=False),
)
PYG_2_8 = tuple(
    Site("torch.ops.pyg", name, getattr(_pyg_lib, name)) for name in ("knn", "radius", "nearest", "fps")
)

# These yield no operator: they only see to it that a size is given.
SIZED = (
    *(
        Site(f"{_NN}.pool", f"global_{kind}_pool", _sizes.needs_batch_size("size"))
        for kind in ("add", "mean", "max")
    ),
    Site(f"{_NN}.GraphNorm", "forward", _sizes.needs_batch_size("batch_size", position=3)),
    Site(f"{_NN}.LayerNorm", "forward", _sizes.layer_norm),
    Site(f"{_NN}.aggr.base.Aggregation", "__call__", _sizes.aggregation, everywhere=False),
    Site(f"{_NN}.MessagePassing", "_check_input", _sizes.check_input, everywhere=False),
    Site(_UTILS, "scatter", _sizes.scatter),
    Site(_UTILS, "softmax", _sizes.softmax),
    Site(f"{_UTILS}.num_nodes", "maybe_num_nodes", _sizes.maybe_num_nodes),
)


def install(undo: ExitStack) -> None:
    """Swaps the sites of whichever libraries are installed, until `undo` closes."""
    sites: list[Site] = []
    if pyg := _optional("torch_geometric"):
        flag = "disable_dynamic_shapes"
        undo.enter_context(pyg.experimental_mode(flag))
        sites += PYG + SIZED
        if hasattr(pyg.typing, "WITH_KNN"):
            # The layers' constructors ask for pyg-lib, which the replacements do not need.
            swap_value(undo, pyg.typing, "WITH_KNN", True)
            sites += PYG_2_8
            sites += (
                Site(layer, "index2ptr", _pyg_lib.keep_batch, everywhere=False) for layer in _KNN_LAYERS
            )
        else:
            sites += PYG_2_7
    if _optional("torch_cluster"):
        sites += TORCH_CLUSTER
    for site in sites:
        replacement = functools.partial(site.replacement, f"{site.owner}.{site.name}")
        swap_function(
            undo, pkgutil.resolve_name(site.owner), site.name, replacement, everywhere=site.everywhere
        )


def _optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError):  # OSError: an extension that was built for another PyTorch
        return None
