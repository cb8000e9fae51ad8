"""Swaps the built-in sites. sites.tsv lists them, for this package and for `passlens-cli passes`."""

import functools
import importlib
import pkgutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from passlens._gnn import layers, pyg_lib, search, sizes
from passlens._swap import Function, swap_function, swap_value

_MODULES = {"layers": layers, "pyg_lib": pyg_lib, "search": search, "sizes": sizes}


class Site(NamedTuple):
    owner: str
    name: str
    replacement: Function  # takes the site's dotted name and the original, then the call's arguments
    everywhere: bool  # False for a second name of a function that has a site of its own


def sites_of(*libraries: str) -> list[Site]:
    found = []
    for row in Path(__file__).with_name("sites.tsv").read_text().splitlines()[1:]:
        site, _, library, replacement, *alias = row.split("\t")
        owner, _, name = site.rpartition(".")
        module, _, function = replacement.partition(".")
        if library in libraries:
            found.append(Site(owner, name, getattr(_MODULES[module], function), not alias))
    return found


def install(undo: ExitStack) -> None:
    """Swaps the sites of whichever libraries are installed, until `undo` closes."""
    libraries = ["torch_cluster"] if _optional("torch_cluster") else []
    if pyg := _optional("torch_geometric"):
        undo.enter_context(pyg.experimental_mode("disable_dynamic_shapes"))
        libraries += ["pyg", "pyg-2.8" if hasattr(pyg.typing, "WITH_KNN") else "pyg-2.7"]
        if "pyg-2.8" in libraries:
            # The layers' constructors ask for pyg-lib, which the replacements do not need.
            swap_value(undo, pyg.typing, "WITH_KNN", True)
    for site in sites_of(*libraries):
        replacement = functools.partial(site.replacement, f"{site.owner}.{site.name}")
        swap_function(
            undo, pkgutil.resolve_name(site.owner), site.name, replacement, everywhere=site.everywhere
        )


def _optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError):  # OSError: an extension that was built for another PyTorch
        return None
