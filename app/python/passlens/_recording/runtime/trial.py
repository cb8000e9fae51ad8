"""Runs one method of a built program on a sequence of inputs, and holds it against its own graph."""

import functools
import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import fx
from torch.export import ExportedProgram

from passlens._cures import Cure, cure
from passlens._execution import is_random, weights_of
from passlens._judge import score
from passlens._recording.findings import Finding
from passlens._recording.npu import tosa
from passlens._recording.npu.tosa import TosaExecution, TosaGraphs
from passlens._recording.outputs.verdict import GOOD
from passlens._recording.runtime import wording
from passlens._recording.runtime.agreement import Expectation, Mismatch
from passlens._recording.runtime.buffers import lost_starts
from passlens._recording.runtime.process import CannotRunHere, Process, Profile, Result
from passlens._recording.runtime.wording import Culprits
from passlens._recording.settings import Settings

_ON_THE_HOST = ("XnnpackBackend", "OpenvinoBackend")


@dataclass
class Method:
    name: str
    built: Any  # the `ExecutorchProgramManager`
    lowered: ExportedProgram  # from `as_it_is`, just before `to_executorch`
    config: Any  # of `to_executorch`
    origin_of: Callable[[fx.Node], str | None]
    rebuild: Callable[[Cure], Any]  # the same program with a cure, or None if that cannot be tried
    tosa: TosaGraphs

    @property
    def emitted(self) -> ExportedProgram:
        program: ExportedProgram = self.built.exported_program(self.name)
        return program


@dataclass
class Attempt:
    """The outputs are those of the calls that ended."""

    in_graph: list[list[Any]]
    seconds: float  # for one call
    in_runtime: list[list[Any]] = field(default_factory=list)
    fault: Finding | None = None
    not_run: str | None = None  # why the runtime did not run
    unchecked: str | None = None  # why its outputs were not compared
    largest: float = 0.0  # difference between the two
    caveat: str | None = None  # set if something stood in for the runtime
    profiles: list[Profile] = field(default_factory=list)


class Trial:
    def __init__(self, process: Process, settings: Settings, method: Method) -> None:
        self._process, self._settings, self._method, self._lowered = process, settings, method, method.lowered
        self._seconds = 60.0
        self._noise: dict[int, float] = {}
        for path in lost_starts(method.emitted):  # that is a finding of its own
            store = self._lowered.state_dict if path in self._lowered.state_dict else self._lowered.constants
            store[path] = torch.zeros_like(weights_of(self._lowered)[path])

    def run(
        self,
        lists: list[list[Any]],
        name_of: Callable[[int], str],
        *,
        is_valid: Callable[[int], bool],
        timed: bool,
    ) -> Attempt:
        """`name_of` gives words such as " on sample 3" for a call.

        `is_valid` says if the model takes its input.
        """
        started = time.perf_counter()
        expected = Expectation(self._lowered, lists, self._settings, self._noise)
        count, seconds = len(expected.outputs), time.perf_counter() - started
        attempt = Attempt(expected.outputs, seconds / max(count, 1))
        if not self._settings.run:
            return attempt
        if count < len(lists):
            lists = lists[: count + (not count or is_valid(count))]
        # Portable kernels can be hundreds of times slower than PyTorch's.
        self._seconds = float(os.environ.get("PASSLENS_RUN_SECONDS") or 60 + 300 * seconds)
        stand_in = None
        try:
            if any(map(self._method.tosa.of, self._lowered.graph.nodes)):
                stand_in = TosaExecution(self._lowered, self._method.tosa, self._process, 10 * self._seconds)
                result, attempt.caveat = Result(stand_in.outputs_for(lists)), tosa.CAVEAT
            else:
                result = self._process.run(
                    self._method.built, self._method.name, lists, seconds=self._seconds, timed=timed
                )
        except CannotRunHere as reason:
            attempt.not_run = str(reason)
            return attempt
        attempt.in_runtime, attempt.profiles = result.outputs, result.profiles
        attempt.seconds = max(attempt.seconds, result.seconds)
        if result.error is not None:
            call = min(result.calls, len(lists) - 1)
            attempt.fault = self._failure(result, expected, lists[: call + 1], name_of(call))
        elif is_random(self._lowered):
            attempt.unchecked = "the graph draws random numbers"
        elif not count:
            attempt.unchecked = f"PyTorch cannot run the graph: {expected.failure}"
        else:
            attempt.largest = expected.largest(result.outputs)
            if (mismatch := expected.check(result.outputs)) and stand_in:
                attempt.fault = stand_in.blame(mismatch, self._settings, self._method.origin_of)
            elif mismatch:
                lists, when = lists[: mismatch.call + 1], name_of(mismatch.call)
                attempt.fault = self._mismatch(mismatch, expected, lists, result.outputs[: len(lists)], when)
        return attempt

    def narrow_inside(self, lowered: Any, inputs: list[Any]) -> Culprits:
        """For a delegate that is wrong on a device. It finds nodes only if that fault shows here too."""
        from passlens._recording.runtime.narrowing import search_inside  # it imports ExecuTorch

        if lowered.backend_id not in _ON_THE_HOST:
            return Culprits([])
        return Culprits(
            search_inside(lowered, inputs, self._method.config, self._is_wrong), lowered.backend_id
        )

    def _failure(self, result: Result, expected: Expectation, lists: list[list[Any]], when: str) -> Finding:
        text, method = result.error or "", self._method
        known = wording.named_node(text, method.built, method.name, self._lowered)

        def fails(part: ExportedProgram, build: Callable[[], Any]) -> bool:
            error = self._run_part(build, self._inputs_of(part, len(lists))).error
            return error is not None and wording.kind_of(error) == wording.kind_of(text)

        if len(expected.outputs) < len(lists):  # PyTorch fails as well
            culprits = Culprits([each for each in (expected.failed_at or known,) if each])
        elif result.hung:
            culprits = Culprits([known] if known else [])
        else:
            culprits = self._narrow(lists[-1], fails, known)
        strides = (each.stride() for each in lists[-1] if isinstance(each, torch.Tensor))
        remedy = None
        if result.hung:
            remedy = "If the program is only slow, set PASSLENS_RUN_SECONDS to a longer time."
        elif "Missing operator" in text:
            remedy = "The runtime has no kernel for this operator. Use other operators, or link a kernel."
        elif any(sorted(each, reverse=True) != list(each) for each in strides):
            remedy = (
                "An example input is not laid out row by row, and the program keeps that layout. Try "
                "to export with x.clone(memory_format=torch.contiguous_format) in its place."
            )
        message = f"The runtime failed{when}{culprits.where()}.\n{text}"
        found = culprits.finding("runtime-failed", message, method.origin_of, remedy)
        return found | self._cure(culprits, expected, lists, [])

    def _mismatch(
        self, mismatch: Mismatch, whole: Expectation, lists: list[list[Any]], got: list[list[Any]], when: str
    ) -> Finding:
        culprits = self._narrow(lists[-1], functools.partial(self._is_wrong, calls=len(lists)), None)
        message = f"The runtime computes other values than the graph{when}: {mismatch.text}."
        if where := culprits.where():
            message += f" The difference starts{where}."
        found = culprits.finding("runtime-mismatch", message, self._method.origin_of)
        return found | self._cure(culprits, whole, lists, got)

    def _cure(
        self, culprits: Culprits, expected: Expectation, lists: list[list[Any]], wrong: list[list[Any]]
    ) -> dict[str, Any]:
        """Tries to keep a node out of XNNPACK. A cure that leaves the outputs at `wrong` is not given."""
        if culprits.backend != "XnnpackBackend" or not culprits.are_few():
            return {}
        partial: dict[str, Any] = {}
        for operators in culprits.operators_to_keep_out():
            chosen = cure("keep-on-cpu", operators=operators)
            try:
                if (built := self._method.rebuild(chosen)) is None:
                    return {"cure": chosen.as_json()}
                result = self._process.run(built, self._method.name, lists, seconds=self._seconds)
            except Exception:  # the operator cannot be built for the CPU
                logging.getLogger("passlens").debug("passlens: the cure failed", exc_info=True)
                continue
            if result.error is None and not expected.check(result.outputs):
                return _tried(chosen, "With it, the runtime computes the graph's values.")
            if result.error is None and wrong and not partial and score(wrong, result.outputs).sqnr < GOOD:
                partial = _tried(
                    chosen,
                    "With it, the outputs change, but still differ from the graph's. Apply it and record "
                    "again to find the next cause.",
                )
        return partial

    def _narrow(self, inputs: list[Any], fails: Any, known: fx.Node | None) -> Culprits:
        from passlens._recording.runtime.narrowing import narrow  # it imports ExecuTorch

        return narrow(self._lowered, inputs, self._method.config, fails, known)

    def _is_wrong(self, part: ExportedProgram, build: Callable[[], Any], calls: int = 1) -> bool:
        inputs = self._inputs_of(part, calls)
        expected = Expectation(part, inputs, self._settings, {})
        return expected.check(self._run_part(build, inputs[: len(expected.outputs)]).outputs) is not None

    def _inputs_of(self, part: ExportedProgram, calls: int) -> list[list[Any]]:
        """A fault that shows only in a later call is looked for in a second call."""
        return [list(part.example_inputs[0])] * min(calls, 2)

    def _run_part(self, build: Callable[[], Any], lists: list[list[Any]]) -> Result:
        return self._process.run(build(), "forward", lists, seconds=self._seconds)


def _tried(chosen: Cure, note: str) -> dict[str, Any]:
    return {"cure": chosen.as_json() | {"tried": {"note": note}}}
