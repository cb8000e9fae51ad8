"""Finds lines in a model's source code, for a layer or an attribute that no node stands for."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from torch import nn

from passlens._recording.traces import Frame, frames_in, spelled

_FILLERS = ("append", "appendleft", "extend", "insert", "update")
_LIBRARIES = (Path(torch.__file__).parent, Path(__file__).parents[2])  # PyTorch and passlens


def assignment_of(module: nn.Module, name: str) -> str | None:
    """The trace of the first line outside `__init__` on which the module sets or fills `self.<name>`."""
    frame = _first_line(module, lambda node: getattr(_changed_by(node), "attr", None) == name)
    return frame and spelled([frame])


def uses_of(model: nn.Module, path: str) -> list[Frame]:
    """The lines that lead to a layer such as `blocks.0.proj`, but for those inside PyTorch."""
    frames = []
    for name in filter(None, path.split(".")):
        frames.append(_first_line(model, _mention_of(name)))
        model = model.get_submodule(name)
    return [frame for frame in frames if frame and not is_library(frame)]


def blame_layer(model: nn.Module, path: str, call: str) -> tuple[str, str]:
    """Chooses between a layer's line and the trace of a call of `quantize_`. A sentence names the other.

    A call in another file than the model's may serve many models, so there the layer's line says more.
    """
    uses, callers = uses_of(model, path), [frame for frame in frames_in(call) if not is_library(frame)]
    if not uses or not callers:
        return call, ""
    if uses[-1][0] == callers[-1][0]:
        return call, f" The model calls that layer at {_location(uses[-1])}."
    return spelled(uses), f" The script calls quantize_ at {_location(callers[-1])}."


def is_library(frame: Frame) -> bool:
    return frame[0].startswith("<") or any(map(Path(frame[0]).is_relative_to, _LIBRARIES))


def _location(frame: Frame) -> str:
    return f"{Path(frame[0]).name}:{frame[1]}"


def _mention_of(name: str) -> Callable[[ast.expr], bool]:
    return lambda node: getattr(node, "attr", None) == name


def _first_line(module: nn.Module, matches: Callable[[ast.expr], bool]) -> Frame | None:
    """Looks in `forward` first, and never in `__init__`."""
    methods = (value for kind in type(module).__mro__ for value in vars(kind).values())
    functions = [each for each in (*vars(module).values(), *methods) if inspect.isfunction(each)]
    for function in sorted(functions, key=lambda each: each.__name__ != "forward"):
        if function.__name__ == "__init__":
            continue
        with suppress(OSError, SyntaxError):  # there is no source, or it is a lambda in the middle of a line
            method = inspect.unwrap(function)
            lines, first = inspect.getsourcelines(method)
            for node in ast.walk(ast.parse(textwrap.dedent("".join(lines)))):
                if isinstance(node, ast.expr) and matches(node):
                    return method.__code__.co_filename, first + node.lineno - 1, method.__name__
    return None


def _changed_by(node: ast.expr) -> ast.expr | None:
    """The `x` of `x = ...`, `x[...] = ...`, `x.append(...)` or `x.add_(...)`, also through `x.data`."""
    changed = None
    if isinstance(node, ast.Attribute) and (node.attr in _FILLERS or node.attr.endswith("_")):
        changed = node.value
    if isinstance(getattr(node, "ctx", None), ast.Store):
        changed = node.value if isinstance(node, ast.Subscript) else node
    return changed.value if isinstance(changed, ast.Attribute) and changed.attr == "data" else changed
