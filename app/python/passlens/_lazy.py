"""Lets `import passlens` work without PyTorch, and without the seconds that importing PyTorch takes."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

NO_TORCH = "{} needs PyTorch, which is not installed. Run it in the environment of your model."


def load(module: str, name: str) -> Any:
    """The public function or class `name`, from the module that defines it."""
    try:
        return getattr(importlib.import_module(module), name)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise ModuleNotFoundError(NO_TORCH.format(f"passlens.{name}"), name="torch") from None


def register_operators() -> None:
    """Registers the `passlens.*` operators now if PyTorch is imported, and otherwise as soon as it is."""
    if sys.modules.get("torch") is not None:
        _import_operators()
    else:
        sys.meta_path.insert(0, _AfterTorch(_import_operators))


def _import_operators() -> None:
    importlib.import_module("passlens._gnn.layer_ops")
    importlib.import_module("passlens._gnn.search_ops")


class _AfterTorch:
    """An import hook that leaves finding and loading `torch` to the others, and then calls `action`."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action
        self._is_asking = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch" or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec is None or spec.loader is None:
            return spec
        loader, execute = spec.loader, spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == "torch" and self in sys.meta_path:
                sys.meta_path.remove(self)
                self._action()

        loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec
