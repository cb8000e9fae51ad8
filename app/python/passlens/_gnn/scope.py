"""The public scope: a stack of open substitutions, each of which knows how to undo itself."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from types import ModuleType
from typing import Any

from passlens._gnn import sizes
from passlens._gnn.sites import install
from passlens._swap import Function, swap_function, swap_value

Site = tuple[object, str, Callable[..., Any]]

_open: list[tuple["substitutions", ExitStack]] = []


class substitutions:
    """A scope in which PyTorch Geometric's data-dependent functions export with static shapes.

    Each of `sites` is an `(owner, name, replacement)` of your own. The replacement takes the arguments of
    what it replaces, and may call it. `batch_size` is the number of graphs in a batch, for the calls that
    need to know it and are not told. The scope affects the whole process, and may be nested and reused.
    """

    def __init__(self, *sites: Site, batch_size: int | None = None) -> None:
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}")
        self._sites = sites
        self._batch_size = batch_size

    def __enter__(self) -> None:
        self.replace()

    def __exit__(self, *exception: object) -> None:
        self.restore()

    def replace(self) -> None:
        """Opens the scope. If a site cannot be swapped, nothing is."""
        with ExitStack() as undo:
            if not _open:
                install(undo)
            if self._batch_size is not None:
                swap_value(undo, sizes, "default_batch_size", self._batch_size)
            for owner, name, replacement in self._sites:
                if not hasattr(owner, name):
                    raise AttributeError(f"cannot substitute '{name}': {owner!r} has no such attribute")
                everywhere = isinstance(owner, ModuleType)
                swap_function(undo, owner, name, _outermost_only(replacement), everywhere=everywhere)
            _open.append((self, undo.pop_all()))

    def restore(self) -> None:
        """Closes the latest opening of this scope, and any scope left open inside it."""
        while any(scope is self for scope, _ in _open):
            scope, undo = _open.pop()
            undo.close()
            if scope is self:
                break


def replace(*sites: Site, batch_size: int | None = None) -> None:
    """Opens a `substitutions` scope that lasts until the matching `restore()`."""
    substitutions(*sites, batch_size=batch_size).replace()


def restore() -> None:
    """Closes the innermost open scope, if there is one."""
    if _open:
        _open[-1][0].restore()


def _outermost_only(replacement: Function) -> Function:
    """Sends a replacement's own calls of its site to the original, where they would otherwise never end."""
    state = threading.local()

    def call(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        if getattr(state, "inside", False):
            return original(*args, **kwargs)
        state.inside = True
        try:
            return replacement(*args, **kwargs)
        finally:
            state.inside = False

    return call
