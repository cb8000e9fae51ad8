"""Spells a node's target, arguments and type as the file has them.

This runs for every node before and after every pass, so it builds JSON text directly: the text is also the
key under which equal nodes are found.
"""

import functools
import json
import re
from json.encoder import encode_basestring_ascii as quote
from typing import Any

import torch
from torch import fx

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_ABBREVIATIONS = {"bfloat": "bf", "float": "f", "complex": "c", "uint": "u", "int": "i", "bool": "b8"}


def argument(value: Any) -> str:
    if isinstance(value, fx.Node):
        return f'{{"node":{quote(value.name)}}}'
    if type(value) is int:
        return str(value)
    if isinstance(value, (list, tuple)):
        return f"[{','.join([argument(item) for item in value])}]"
    if value is None or isinstance(value, (bool, int, float, str)):
        return json.dumps(value)
    if isinstance(value, dict):
        return f'{{"dict":{mapping(value)}}}'
    if isinstance(value, slice):
        # Its bounds can be nodes, which must stay edges.
        return argument({"start": value.start, "stop": value.stop, "step": value.step})
    return f'{{"text":{quote(_text(value))}}}'


def mapping(values: dict[Any, Any]) -> str:
    return f"{{{','.join([f'{quote(str(key))}:{argument(item)}' for key, item in values.items()])}}}"


def _text(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"tensor({type_text(value)})"
    if isinstance(value, _SYMBOLIC):
        return _size(value)
    if callable(value) and hasattr(value, "__name__"):
        return target(value)
    return _ADDRESS.sub("", str(value))


def target(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        return _callable_target(value)
    except (AttributeError, RuntimeError, TypeError):  # a callable without a name or a hash
        return getattr(value, "__name__", type(value).__name__)


@functools.lru_cache(maxsize=4096)
def _callable_target(value: Any) -> str:
    # A static method in some releases of torch, and an ordinary one in others.
    node = fx.Graph().placeholder("any")
    return str(node._pretty_print_target(value))


def node_type(node: fx.Node) -> str | None:
    meta = node.meta
    for key in ("val", "example_value", "tensor_meta"):
        if (value := meta.get(key)) is not None:
            return type_text(value)
    return None


def type_text(value: Any) -> str | None:
    if isinstance(value, torch.Tensor) or hasattr(value, "qparams"):  # the second is a TensorMetadata
        if getattr(value, "is_nested", False):
            return None
        sizes = ", ".join([str(size) if type(size) is int else _size(size) for size in value.shape])
        return f"{_dtype(value.dtype)}[{sizes}]"
    if isinstance(value, _SYMBOLIC):
        return f"Sym({_size(value)})"
    if isinstance(value, (list, tuple)):
        parts = [type_text(item) for item in value]
        return f"({', '.join([part or 'None' for part in parts])})" if any(parts) else None
    return None


def _size(size: Any) -> str:
    expression = getattr(size.node, "expr", None)
    return str(size) if expression is None else _expression(expression)


@functools.lru_cache(maxsize=4096)
def _expression(expression: Any) -> str:
    return str(expression)  # sympy prints slowly


@functools.cache
def _dtype(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    for long, short in _ABBREVIATIONS.items():
        if name.startswith(long):
            return short + name.removeprefix(long).replace("_", "")
    return name


def module_stack(stack: dict[str, Any]) -> str:
    return ";".join([f"{key},{path},{_class_name(kind)}" for key, (path, kind) in stack.items()])


def _class_name(kind: Any) -> str:
    return kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__qualname__}"
