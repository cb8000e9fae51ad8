"""Operators that pick elements by their rank.

Quantization makes scores that are nearly equal swap places. Whatever is picked by such scores, such as a
detector's boxes, then seems ruined although it is not. So a study keeps the choices of the float model,
unless the scores themselves are ruined.
"""

import re
from typing import Any

import torch
from torch import fx
from torch.overrides import TorchFunctionMode

from passlens._execution import cloned, operator_name
from passlens._judge import decibels, relative_noise
from passlens._recording.outputs.verdict import RUINED

_NAMES = ("topk", "sort", "argsort", "argmax", "argmin")
_CHOOSERS = re.compile(rf"aten\.({'|'.join(_NAMES)}|max\.dim|min\.dim)")

Choice = tuple[torch.Tensor, Any]  # the scores, and the operator's result


def is_choice(node: fx.Node) -> bool:
    return _CHOOSERS.match(operator_name(node)) is not None


def follows_a_choice(node: fx.Node) -> bool:
    reached: set[fx.Node] = set()
    for each in node.graph.nodes:
        if is_choice(each) or not reached.isdisjoint(each.all_input_nodes):
            reached.add(each)
    return node in reached


def as_in_float(in_float: Choice, quantized: Choice) -> Any:
    """The quantized result, with the indices of the float one."""
    (exact_scores, exact), (scores, result) = in_float, quantized
    if decibels(relative_noise(exact_scores, scores)) < RUINED:  # or their size depends on the data
        return result
    return exact if isinstance(result, torch.Tensor) else type(result)((result[0], exact[1]))


class Choices(TorchFunctionMode):
    """Notes the choices of a model that runs in Python, or repeats those of its run in float."""

    def __init__(self, in_float: "Choices | None" = None) -> None:
        super().__init__()
        self.made: list[tuple[Any, Choice]] = []  # each with its function
        self._in_float = None if in_float is None else iter(in_float.made)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), getattr(func, "__name__", "")
        if not args or not (name in _NAMES or (name in ("max", "min") and isinstance(result, tuple))):
            return result
        if self._in_float is None:
            self.made.append((func, (cloned(args[0]), cloned(result))))
            return result
        function, choice = next(self._in_float, (None, None))
        return cloned(as_in_float(choice, (args[0], result))) if choice and function == func else result
