"""Compares what each stage of a track computes with its first stage and with the one before."""

from typing import Any

import torch
from torch import fx
from torch.utils import _pytree as pytree

from passlens._execution import cloned, isolated
from passlens._judge import Outcome, Tolerance, compare, compare_outcomes, identical
from passlens._recording import running
from passlens._recording.findings import first_line
from passlens._recording.model.training import training_calls
from passlens._recording.pairing import pair
from passlens._recording.running import Run
from passlens._recording.settings import Settings
from passlens._recording.spelling import type_text
from passlens._recording.state import CannotRun
from passlens._recording.subjects import Signature, Subject


class Accuracy:
    """Holds the first stage's outputs, and every value of the last stage that ran."""

    def __init__(self, settings: Settings, inputs: Any) -> None:
        self._tolerance = Tolerance(settings.rtol, settings.atol)
        self._inputs = None if inputs is None else cloned(inputs)
        self._has_own_inputs = inputs is not None
        self._training = 0  # how many calls of the last stage behave as in training
        self._reference: Outcome | None = None
        self._previous: list[Run] = []
        self._weights: int | None = None
        self.unchanged: dict[str, Any] = {}  # the verdict on a next stage that is the same as the last

    def restart(self) -> None:
        """The next stage is of another model, which may take other inputs."""
        self._reference, self._previous, self._weights = None, [], None
        self._inputs = self._inputs if self._has_own_inputs else None

    def allow_other_mode(self, graph: fx.Graph) -> None:
        """A script changes the outputs on purpose when it moves an exported model to eval mode."""
        if len(training_calls(graph)) != self._training:
            self._reference, self._previous = None, []

    def inputs_for(self, names: list[str]) -> list[Any] | None:
        """The values that enter a partition, whose placeholders are named after the nodes that feed them."""
        nodes = self._previous[0].nodes if self._previous else {}
        is_known = all(name in nodes and nodes[name].value is not None for name in names)
        return [nodes[name].value for name in names] if is_known else None

    def measure(
        self, subject: Subject, signature: Signature, *, changed: bool, by_script: bool
    ) -> dict[str, Any]:
        """`by_script` says that no pass has run since the last stage."""
        try:
            with isolated():
                running.refuse_unfit(subject.graph)
                weights = running.checksum(subject, signature)
                if not changed and weights == self._weights:
                    return self.unchanged
                self._weights, self._training = weights, len(training_calls(subject.graph))
                arguments = self._arguments(subject, signature)
                runs = running.run(subject, signature, arguments, self._previous)
                if by_script and not changed and self._has_other_state(runs[0].outcome):
                    self._reference, self._previous = None, []
                verdict = self._compare(runs)
        except CannotRun as reason:
            verdict = {"note": str(reason)}
        except Exception as error:
            verdict = {"note": f"Could not run: {type(error).__name__}: {first_line(error)}."}
        self.unchanged = {"error": verdict["error"], "exceeds": False} if "error" in verdict else verdict
        return verdict

    def _has_other_state(self, outcome: Outcome) -> bool:
        """A script moves a model's state on by calling the model, as in a calibration, and may reset it."""
        if not self._previous:
            return False
        old, new = self._previous[0].outcome.state, outcome.state
        return old.keys() != new.keys() or not all(identical(old[key].start, new[key].start) for key in old)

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

    def _compare(self, runs: list[Run]) -> dict[str, Any]:
        earlier, self._previous = self._previous or runs, runs
        self._reference = self._reference or runs[0].outcome
        from_first = compare_outcomes(self._reference, runs[0].outcome, self._tolerance).values()
        verdict: dict[str, Any] = {
            "error": max((d.largest for d in from_first), default=0.0),
            "exceeds": False,
        }
        for before, run in zip(earlier, runs, strict=False):
            differences = compare_outcomes(before.outcome, run.outcome, self._tolerance)
            if moved := [label for label, difference in differences.items() if difference.exceeds]:
                if note := _what_changed(before.outcome, run.outcome, moved):
                    verdict["note"] = note
                makers = {f"output {n}": name for n, (name, _) in enumerate(run.outputs)} | run.writers
                names = [name for label in moved if (name := makers.get(label))]
                return verdict | {"exceeds": True} | self._locate(before, run, names)
        return verdict

    def _locate(self, before: Run, after: Run, moved: list[str]) -> dict[str, Any]:
        """The first node is the earliest whose difference reaches an output past no agreeing node."""
        pairs = pair(before, after)
        differences = {}
        for name, node in after.nodes.items():
            old = before.nodes[pairs[name]].value if name in pairs else None
            tensors = isinstance(old, torch.Tensor) and isinstance(node.value, torch.Tensor)
            if tensors and old.shape == node.value.shape:  # type: ignore[union-attr]
                differences[name] = compare(old, node.value, self._tolerance)
        first, suspects = next(iter(moved), None), set(moved)
        for name in reversed(after.nodes):
            if name in suspects and (name not in differences or differences[name].exceeds):
                suspects.update(after.nodes[name].inputs)
                first = name if name in differences else first
        located: dict[str, Any] = {"sqnr": {name: round(d.sqnr, 2) for name, d in differences.items()}}
        return located | ({"first": first} if first else {})


def _what_changed(old: Outcome, new: Outcome, moved: list[str]) -> str | None:
    """Other than the values of outputs."""
    if len(old.outputs) != len(new.outputs):
        return f"The number of outputs changed from {len(old.outputs)} to {len(new.outputs)}."
    for number, (a, b) in enumerate(zip(old.outputs, new.outputs, strict=True)):
        if type_text(a) != type_text(b):
            return f"Output {number} changed from {type_text(a)} to {type_text(b)}."
    state = [label for label in moved if not label.startswith("output")]
    return f"The model now leaves other values in {state[0]}." if state else None
