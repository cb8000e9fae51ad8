"""Swaps one attribute or function, and records in an `ExitStack` how to put it back.

Setting `module.function` does not reach code that has already run `from module import function`. Such names
can be anywhere (a closure, a default argument, an attribute of a layer), but they all refer to one function
object. So that object's code is exchanged too, for code that forwards to the replacement.
"""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from types import CodeType, FunctionType
from typing import Any

Function = Callable[..., Any]

_ABSENT = object()


def swap_value(undo: ExitStack, owner: object, name: str, value: object) -> None:
    """Sets `owner.name` until `undo` closes. An inherited or absent name is deleted again."""
    previous = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)
    if previous is _ABSENT:
        undo.callback(delattr, owner, name)
    else:
        undo.callback(setattr, owner, name, previous)


def swap_function(
    undo: ExitStack, owner: object, name: str, replacement: Function, *, everywhere: bool
) -> None:
    """Makes `owner.name(...)` call `replacement(original, ...)` until `undo` closes.

    With `everywhere`, so does every other name of the same Python function. `original` is None where the
    owner has no such function, as when PyG lacks an optional extension.
    """
    stored = inspect.getattr_static(owner, name, None)
    is_descriptor = isinstance(owner, type) and isinstance(stored, (staticmethod, classmethod))
    current: Any = stored.__func__ if is_descriptor else getattr(owner, name, None)
    redirect = everywhere and isinstance(current, FunctionType)
    original = _copy(current) if redirect else current
    target: Function = functools.partial(replacement, original)

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return target(*args, **kwargs)

    def retire() -> None:
        # A module imported while the scope was open keeps the wrapper for good.
        nonlocal target
        target = current

    if current is None:
        wrapper.__name__ = wrapper.__qualname__ = name
    else:
        functools.update_wrapper(wrapper, current)
    undo.callback(retire)
    swap_value(undo, owner, name, type(stored)(wrapper) if is_descriptor else wrapper)
    if redirect:
        _redirect(undo, current, wrapper)


def _copy(function: FunctionType) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _redirect(undo: ExitStack, function: FunctionType, target: Function) -> None:
    swap_value(undo, function, "__signature__", inspect.signature(function))
    forwarding = {
        "__code__": _forwarding_code(len(function.__code__.co_freevars)),
        "__defaults__": None,
        "__kwdefaults__": {"passlens_target": target},
    }
    for name, value in forwarding.items():
        undo.callback(setattr, function, name, getattr(function, name))
        setattr(function, name, value)


@functools.cache
def _forwarding_code(cells: int) -> CodeType:
    """Python only accepts new code for a function if it closes over as many variables as the old."""
    names = ", ".join(f"cell{i}" for i in range(cells))
    source = (
        f"def outer({names}):\n"
        "    def substituted(*args, passlens_target, **kwargs):\n"
        f"        [{names}]\n"
        "        return passlens_target(*args, **kwargs)\n"
    )
    code = compile(source, "<passlens>", "exec")
    for _ in ("outer", "substituted"):
        code = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code
