"""Writes the objects of a script, such as partitioners and configs, as Python that makes them again."""

import enum
import inspect
import math
import re
import sys
from typing import Any, NamedTuple

import torch
from torch.export import Dim

_LARGEST_TENSOR = 256


class _Unspellable(Exception):
    pass


class Call(NamedTuple):
    """How an object was made, or set up. `function` is a class, a function, or the name of a method."""

    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Speller:
    def __init__(self) -> None:
        self.given: dict[str, Any] = {}  # what has no spelling, by the name of the argument that supplies it
        self._imports = {"torch": "import torch"}
        self._known: dict[int, tuple[Any, list[Call] | str]] = {}  # holds each object, so that its id lasts

    def note_origin(self, value: Any, origin: Call | str) -> None:
        self._known[id(value)] = value, origin if isinstance(origin, str) else [origin]

    def note_setter(self, value: Any, call: Call) -> None:
        if isinstance(calls := self._known.get(id(value), (None, ""))[1], list):
            calls.append(call)

    def imports_of(self, code: str) -> list[str]:
        words = set(re.findall(r"(?<![\w.])\w+", code))
        return [line for name, line in self._imports.items() if name in words]

    def expression(self, value: Any, name: str) -> str:
        """`name` says what the value is. It names an argument of `build`, if the value has no spelling."""
        try:
            return self._spell(value)
        except _Unspellable:
            return self._give(value, name)

    def assignment(self, value: Any, name: str) -> str:
        """Each setter gets a statement, because not all setters return their object."""
        calls = self._known.get(id(value), (None, ""))[1]
        if isinstance(calls, str):
            return f"{name} = {self.expression(value, name)}"
        try:
            made, *setters = map(self._call, calls)
        except _Unspellable:
            return f"{name} = {self._give(value, name)}"
        return "\n".join([f"{name} = {made}", *(f"{name}.{each}" for each in setters)])

    def _give(self, value: Any, name: str) -> str:
        name = f"own_{name}"
        while self.given.setdefault(name, value) is not value:
            name += "_"
        return name

    def _spell(self, value: Any) -> str:
        if id(value) in self._known:
            origin = self._known[id(value)][1]
            return origin if isinstance(origin, str) else ".".join(map(self._call, origin))
        if type(value) is float and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, str, bytes):
            return repr(value)
        if type(value) is dict:
            return "{" + ", ".join(f"{self._spell(k)}: {self._spell(v)}" for k, v in value.items()) + "}"
        if type(value) in (list, tuple, set, frozenset):
            return self._collection(value)
        if isinstance(value, enum.Enum):
            return f"{self._name(type(value))}.{value.name}"
        if inspect.isclass(value) or inspect.isfunction(value):
            return self._name(value)
        return self._of_torch(value) or self._instance(value)

    def _collection(self, values: Any) -> str:
        items = list(map(self._spell, values))
        if isinstance(values, list):
            return f"[{', '.join(items)}]"
        if isinstance(values, tuple):
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        return f"{type(values).__name__}([{', '.join(sorted(items))}])"

    def _of_torch(self, value: Any) -> str | None:
        kind = type(value).__name__
        if isinstance(value, (torch.dtype, torch.qscheme, torch.memory_format)):
            return str(value)
        if isinstance(value, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
            return f"torch.ops.{value}"
        if type(value) is torch.Tensor and value.numel() <= _LARGEST_TENSOR:
            return f"torch.tensor({self._spell(value.tolist())}, dtype={value.dtype})"
        if kind == "_PartialWrapper" and not value.callable_args:  # an observer with arguments
            return f"{self._spell(value.p.func)}.{self._call(Call('with_args', (), value.p.keywords))}"
        if kind == "_DerivedDim":
            offset, factor = value.fn(0), value.fn(1) - value.fn(0)
            return f"{factor} * {self._spell(value.root)}" + (f" + {offset}" if offset else "")
        if kind not in ("_DimHint", "Dim"):
            return None
        bounds = {key: each for key in ("min", "max") if type(each := getattr(value, key, None)) is int}
        if kind == "Dim":
            if bounds.get("min") == 0:  # the default. Written out, it would ask the recorder to try size 0.
                del bounds["min"]
            return self._call(Call(Dim, (value.__name__,), bounds))
        hint = f"{self._name(Dim)}.{value.type.name}"
        return self._call(Call(hint, (), bounds)) if bounds else hint

    def _instance(self, value: Any) -> str:
        """Takes each argument of the constructor from the attribute of that name, and leaves out defaults."""
        kind = type(value)
        try:
            parameters = inspect.signature(kind).parameters.values()
            named = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
            values = {each.name: _attribute(value, each.name) for each in named}
            required = {each.name: values[each.name] for each in named if each.default is each.empty}
            plain = kind(**required)
        except Exception as error:  # whatever a constructor raises
            raise _Unspellable from error
        defaults = {name: _attribute(plain, name) for name in values if name not in required}
        for name, default in defaults.items():
            if default is values[name] or self._spell(default) == self._spell(values[name]):
                del values[name]
        return self._call(Call(kind, (), values))

    def _call(self, call: Call) -> str:
        words = [*map(self._spell, call.args), *(f"{k}={self._spell(v)}" for k, v in call.kwargs.items())]
        name = call.function if isinstance(call.function, str) else self._name(call.function)
        return f"{name}({', '.join(words)})"

    def _name(self, value: Any) -> str:
        """Imports a class or a function from the outermost package that offers it."""
        name, parts = value.__name__, (value.__module__ or "").split(".")
        homes = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
        home = next(
            (h for h in homes if getattr(sys.modules.get(h), "__dict__", {}).get(name) is value), None
        )
        if home is None or home == "__main__" or not all(map(str.isidentifier, parts)):
            raise _Unspellable
        if home in ("torch", "torch.nn"):
            return f"{home}.{name}"
        if self._imports.setdefault(name, line := f"from {home} import {name}") != line:
            raise _Unspellable
        return str(name)


def _attribute(value: Any, name: str) -> Any:
    return getattr(value, name) if hasattr(value, name) else getattr(value, f"_{name}")
