"""Compares what each stage of a track computes with its first stage and with the one before."""

import math
from typing import Any, NamedTuple

import torch
from torch import fx
from torch.utils import _pytree as pytree

from passlens._execution import cloned, isolated
from passlens._recording import running
from passlens._recording.pairing import pair
from passlens._recording.running import CannotRun, Run
from passlens._recording.spelling import type_text
from passlens._recording.subjects import Signature, Subject


class Settings(NamedTuple):
    inputs: Any
    rtol: float
    atol: float
    accuracy: bool
    run: bool


class _Difference(NamedTuple):
    largest: float
    sqnr: float
    exceeds: bool


class Accuracy:
    """Holds the first stage's outputs, and every value of the last stage that ran."""

    def __init__(self, settings: Settings, inputs: Any) -> None:
        self._settings = settings
        self._inputs = None if inputs is None else cloned(inputs)
        self._reference: list[Any] | None = None
        self._previous: Run | None = None
        self._weights: int | None = None
        self.unchanged: dict[str, Any] = {}  # the verdict on a next stage that is the same as the last

    def inputs_for(self, names: list[str]) -> list[Any] | None:
        """The values that enter a partition, whose placeholders are named after the nodes that feed them."""
        nodes = self._previous.nodes if self._previous else {}
        return [nodes[name].value for name in names] if all(name in nodes for name in names) else None

    def inputs_of(self, graph: fx.Graph) -> list[Any] | None:
        """For a graph whose weights are not lifted. None if the example inputs do not fit."""
        try:
            return self._arguments(Subject(graph), Signature(None, {}))
        except CannotRun:
            return None

    def measure(self, subject: Subject, signature: Signature, *, changed: bool) -> dict[str, Any]:
        try:
            with isolated():
                running.refuse_unfit(subject.graph)
                weights = running.checksum(subject, signature)
                if not changed and weights == self._weights:
                    return self.unchanged
                self._weights = weights
                arguments = self._arguments(subject, signature)
                verdict = self._compare(running.run(subject, signature, arguments, self._previous))
        except CannotRun as reason:
            verdict = {"note": str(reason)}
        except Exception as error:
            verdict = {"note": f"Could not run: {type(error).__name__}: {error}"}
        self.unchanged = {"error": verdict["error"], "exceeds": False} if "error" in verdict else verdict
        return verdict

    def _arguments(self, subject: Subject, signature: Signature) -> list[Any]:
        if self._inputs is None and signature.program and signature.program.example_inputs is not None:
            self._inputs = cloned(pytree.tree_leaves(signature.program.example_inputs))
        if self._inputs is None:
            raise CannotRun("Not run: there are no example inputs. Give record() some with inputs=(...).")
        placeholders = [node for node in subject.graph.nodes if node.op == "placeholder"]
        free = [node for node in placeholders if node.name not in signature.lifted]
        required = sum(not node.args for node in free)
        leaves = pytree.tree_leaves(self._inputs)
        # Export flattens nested inputs, and symbolic tracing does not.
        for arguments in (leaves, self._inputs):
            if isinstance(arguments, (list, tuple)) and required <= len(arguments) <= len(free):
                return list(arguments)
        raise CannotRun(f"Not run: the graph takes {len(free)} inputs, and the example has {len(leaves)}.")

    def _compare(self, run: Run) -> dict[str, Any]:
        outputs = [value for _, value in run.outputs]
        before, self._previous = self._previous or run, run
        if self._reference is None:
            self._reference = outputs
        verdict: dict[str, Any] = {"error": self._largest(self._reference, outputs), "exceeds": False}
        moved = []
        if len(before.outputs) != len(outputs):
            verdict["note"] = f"The number of outputs changed from {len(before.outputs)} to {len(outputs)}."
        for number, ((_, old), (name, new)) in enumerate(zip(before.outputs, run.outputs, strict=False)):
            difference = self._difference(old, new)
            if type_text(old) != type_text(new):
                verdict.setdefault(
                    "note", f"Output {number} changed from {type_text(old)} to {type_text(new)}."
                )
            if difference is None or difference.exceeds:
                moved.append(name)
        if moved or "note" in verdict:
            verdict |= {"exceeds": True} | self._locate(before, run, [name for name in moved if name])
        return verdict

    def _largest(self, old: list[Any], new: list[Any]) -> float:
        if len(old) != len(new):
            return math.inf
        differences = map(self._difference, old, new)
        return max((math.inf if d is None else d.largest for d in differences), default=0.0)

    def _locate(self, before: Run, after: Run, moved: list[str]) -> dict[str, Any]:
        """The first node is the earliest whose difference reaches an output past no agreeing node."""
        pairs = pair(before, after)
        differences = {}
        for name, node in after.nodes.items():
            old = before.nodes[pairs[name]].value if name in pairs else None
            tensors = isinstance(old, torch.Tensor) and isinstance(node.value, torch.Tensor)
            if tensors and (difference := self._difference(old, node.value)):
                differences[name] = difference
        first, suspects = next(iter(moved), None), set(moved)
        for name in reversed(after.nodes):
            if name in suspects and (name not in differences or differences[name].exceeds):
                suspects.update(after.nodes[name].inputs)
                first = name if name in differences else first
        located: dict[str, Any] = {"sqnr": {name: round(d.sqnr, 2) for name, d in differences.items()}}
        return located | ({"first": first} if first else {})

    def _difference(self, old: Any, new: Any) -> _Difference | None:
        """None where the two cannot be subtracted."""
        if not all(isinstance(value, (torch.Tensor, int, float)) for value in (old, new)):
            return _Difference(0.0, math.inf, False) if type(old) is type(new) and old == new else None
        old, new = torch.as_tensor(old), torch.as_tensor(new)
        if old.shape != new.shape:
            return None
        signal, other = _wide(old), _wide(new)
        same = (signal == other) | (signal.isnan() & other.isnan())
        if same.all():
            return _Difference(0.0, math.inf, old.dtype != new.dtype)
        noise = (signal - other).abs().nan_to_num(math.inf, math.inf).masked_fill(same, 0)
        signal = signal.abs().nan_to_num(0, 0)
        allowed = 0.0
        if old.is_floating_point() or old.is_complex():
            rtol = max(self._settings.rtol, 2 * torch.finfo(old.dtype).eps)  # half precision is coarser
            allowed = self._settings.atol + rtol * signal.max().item()
        largest = noise.max().item()
        sqnr = 20 * (signal.norm() / noise.norm()).log10().item()
        return _Difference(largest, sqnr, largest > allowed or old.dtype != new.dtype)


def _wide(tensor: torch.Tensor) -> torch.Tensor:
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    return tensor.cpu().to(torch.complex128 if tensor.is_complex() else torch.float64)
