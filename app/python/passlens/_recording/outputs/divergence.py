"""Finds the line at which the first graph parts from the lowered graph, or from the model itself.

Any number of exports and edits lie between the two, so nodes are paired by their stack traces. A node of the
first graph *agrees* if any node of the same line has its value. The answer is the earliest node whose
difference reaches an output past no agreeing node.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from passlens._execution import Execution, cloned, constant_nodes, operator_name, user_inputs
from passlens._judge import compare
from passlens._recording.traces import frames_in, live_frames, trace_of

_MOST_BYTES = 1 << 30  # of the values of one graph

_ByLine = dict[tuple[Any, ...], list[torch.Tensor]]


class _Tapped(Execution):
    def __init__(self, program: ExportedProgram, values: dict[fx.Node, torch.Tensor]) -> None:
        super().__init__(program)
        self._values, self._room = values, _MOST_BYTES - sum(each.nbytes for each in values.values())
        self._constants = constant_nodes(program.graph, user_inputs(program))

    def inside(self, program: ExportedProgram) -> Execution:
        return _Tapped(program, self._values)

    def run_node(self, n: fx.Node) -> Any:
        value = super().run_node(n)
        if type(value) is torch.Tensor and operator_name(n) and trace_of(n) and n not in self._constants:
            self._room -= value.nbytes
            if self._room >= 0:
                self._values[n] = cloned(value)
        return value


class _EagerTap(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.by_line: _ByLine = defaultdict(list)
        self._room = _MOST_BYTES

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        line = tuple(frame for frame in live_frames() if frame[2] == "forward")
        for value in pytree.tree_leaves(result):
            if type(value) is torch.Tensor and value.layout == torch.strided and self._room >= value.nbytes:
                self._room -= value.nbytes
                self.by_line[line].append(cloned(value))
        return result


def changed_by_lowering(
    first: ExportedProgram, lowered: ExportedProgram, inputs: list[Any], agreeing: float
) -> fx.Node | None:
    """A node of `first`. Values agree from `agreeing` decibels on."""
    by_line = defaultdict(list)
    for node, value in _values(lowered, inputs).items():
        by_line[line_of(node)].append(value)
    return _earliest(first, inputs, lambda node: by_line.get(line_of(node)), agreeing)


def changed_by_export(
    first: ExportedProgram, model: Callable[[list[Any]], Any], inputs: list[Any], agreeing: float
) -> fx.Node | None:
    """A node of `first` whose value the model does not compute, or whose line the model never reaches."""
    with suppress(Exception), _EagerTap() as tap:
        model(inputs)
    if not any(line_of(node) in tap.by_line for node in first.graph.nodes):
        return None  # the export has spelled its traces in another way

    def candidates(node: fx.Node) -> list[torch.Tensor] | None:
        return tap.by_line[line_of(node)] if line_of(node)[0][2] == "forward" else None

    return _earliest(first, inputs, candidates, agreeing)


def first_overflow(first: ExportedProgram, inputs: list[Any]) -> fx.Node | None:
    """The first node with a float16 value that is not finite. It may be a mask."""
    halves = ((node, v) for node, v in _values(first, inputs).items() if v.dtype == torch.float16)
    return next((node for node, value in halves if not value.isfinite().all()), None)


def _values(program: ExportedProgram, inputs: list[Any]) -> dict[fx.Node, torch.Tensor]:
    values: dict[fx.Node, torch.Tensor] = {}
    with suppress(Exception):  # the values up to the failure still count
        _Tapped(program, values)(inputs)
    return values


def _earliest(
    first: ExportedProgram,
    inputs: list[Any],
    candidates: Callable[[fx.Node], list[torch.Tensor] | None],
    agreeing: float,
) -> fx.Node | None:
    values = _values(first, inputs)

    def agrees(node: fx.Node) -> bool | None:
        if node not in values or not line_of(node) or (others := candidates(node)) is None:
            return None
        alike = (each for each in others if each.shape == values[node].shape)
        return any(compare(values[node], each).sqnr >= agreeing for each in alike)

    found, suspects = None, {list(first.graph.nodes)[-1]}
    for node in reversed(first.graph.nodes):
        if node in suspects and not (answer := agrees(node)):
            suspects.update(node.all_input_nodes)
            found = found if answer is None else node
    return found


def line_of(node: fx.Node) -> tuple[Any, ...]:
    """A backend's pass may add frames of its own."""
    frames = frames_in(trace_of(node))
    return tuple([frame for frame in frames if frame[2] == "forward"] or frames)
