"""Examines one method of a built program: on its inputs, against the user's model, and at other sizes."""

import json
from typing import Any

import torch

from passlens._execution import readers_of, user_inputs
from passlens._recording import built
from passlens._recording.findings import Finding, check_line, counted, finding
from passlens._recording.model.inputs import Inputs, fits, types_of
from passlens._recording.outputs import verdict
from passlens._recording.outputs.comparison import CannotCompare, Comparison, has_nan
from passlens._recording.progress import Progress
from passlens._recording.runtime.options import bfloat16_trials
from passlens._recording.runtime.process import Process
from passlens._recording.runtime.trial import Attempt, Method, Trial
from passlens._recording.settings import Settings
from passlens._recording.sizes.accepted import planned_shapes
from passlens._recording.sizes.sweep import Sweep
from passlens._recording.spelling import node_type
from passlens._recording.state import CALLS
from passlens._recording.traces import trace_of
from passlens._recording.track import Track
from passlens._repro.cutting import tidy

_SWEEP_SECONDS = 120

_FROM_A_DEVICE = (
    "To see its times, run it on the device with the event tracer on, for example with `executor_runner "
    "--etdump_path run.etdp`. Then give that file and this recording to `passlens-cli explain`."
)


class Examination:
    """After `run`, `note` and `findings` belong on the stage, and `lines` follow it."""

    def __init__(self, process: Process, settings: Settings, track: Track, method: Method) -> None:
        self._settings, self._track, self._model, self._method = settings, track, track.model, method
        self._process = process
        self._trial = Trial(process, settings, method)
        self._comparison = Comparison(track.model, method.lowered, settings, method.origin_of)
        self._planned = planned_shapes(method.built, method.name)
        self._is_compared = False
        self.note = ""
        self.findings: list[Finding] = []
        self.lines: list[str] = []

    def run(self, *, is_only_method: bool) -> None:
        placeholders = user_inputs(self._method.emitted)
        inputs = self._model.inputs_for(user_inputs(self._method.lowered), self._method.name, self._planned)
        if (
            inputs is not None
            and inputs.misfit
            and (is_only_method or inputs.misfit[0] or isinstance(self._settings.samples, dict))
        ):
            self._report_misfit(*inputs.misfit)
        if inputs is None or not fits(inputs.lists[0], user_inputs(self._method.lowered)):
            # A pass may have changed the inputs, for example to int8. The program is not at fault then.
            given = (
                f"the example is {', '.join(types_of(inputs.lists[0]))}" if inputs else "there is no example"
            )
            takes = ", ".join(node_type(node) or node.name for node in placeholders)
            self._skip(f"it takes {takes}, and {given}", "Give record() inputs that fit, with inputs=(...).")
            self._check_accuracy(
                0, "The program was not compared with the model, because no input fits both."
            )
            return
        lists = [[tidy(value) for value in each] for each in inputs.lists]
        is_repeated = len(lists) == 1 and bool(self._method.lowered.graph_signature.buffers_to_mutate)
        lists *= CALLS if is_repeated else 1

        def name_of(call: int) -> str:
            return " in the second call" * call if is_repeated else f" on sample {call}" * (len(lists) > 1)

        def is_valid(call: int) -> bool:
            return not is_repeated and self._model.refusal(lists[call]) is None

        attempt = self._trial.run(lists, name_of, is_valid=is_valid, timed=True)
        count = min(len(attempt.in_runtime), len(inputs.lists))
        if self._settings.run:
            self._check_runtime(attempt, inputs, count)
        if self._settings.accuracy:
            self._compare(attempt, inputs, lists)
        if attempt.fault is None and attempt.in_runtime and is_only_method:
            self.lines += bfloat16_trials(self._method, self._process, lists[0], attempt.in_runtime[0])
        if attempt.fault is None and (attempt.in_runtime or self._is_compared):
            self._sweep(attempt)

    def _report_misfit(self, number: int, inputs: list[Any]) -> None:
        given = f"sample {number}, which is {', '.join(types_of(inputs))}"
        cause = f"Its largest input shapes are {self._planned}."
        remedy = "The model takes that input. Export with dynamic_shapes whose range covers it."
        pairs = list(zip(inputs, user_inputs(self._method.lowered), strict=False))
        place = {}
        for value, node in [pair for pair in pairs if not fits([pair[0]], [pair[1]])][:1] or pairs[:1]:
            trace = next(filter(None, map(trace_of, readers_of(node))), None)
            place, wanted = {"origin": self._method.origin_of(node), "trace": trace}, node.meta.get("val")
            if isinstance(wanted, (int, float, str)):
                cause = f"The export has made the input {node.name} the constant {wanted!r}."
                remedy = "Pass that input as a tensor, or export one method for each value."
            elif isinstance(wanted, torch.Tensor) and getattr(value, "dtype", None) != wanted.dtype:
                cause = f"The input {node.name} must have the example's dtype, {wanted.dtype}."
                remedy = "Convert that input before each call, or export with an example of its dtype."
        message = f"The program does not take {given}. {cause} Later samples were not run either."
        if self._model.reference is not None and self._model.refusal(inputs) is None:
            self.findings.append(finding("runtime-failed", "error", message, remedy, **place))
        else:
            self.findings.append(
                finding("not-run", "warning", message, "Give samples that are like the example.")
            )

    def _skip(self, reason: str, remedy: str) -> None:
        if self._settings.run:
            self.note = f"The method {self._method.name} was not run, because {reason}."
            self.findings.append(finding("not-run", "note", self.note, remedy))
            self._check("runtime", "skipped", 0, self.note)

    def _check_runtime(self, attempt: Attempt, inputs: Inputs, count: int) -> None:
        if attempt.not_run:
            self._skip(attempt.not_run, _FROM_A_DEVICE)
            return
        self.lines += [built.etdump_line(each, self._method.name) for each in attempt.profiles]
        name = inputs.name if count in (0, len(inputs.lists)) else f"the first {count} of {inputs.name}"
        if attempt.fault is not None:
            self.findings.append(attempt.fault)
            result, self.note = "failed", attempt.fault["message"].partition("\n")[0]
        elif attempt.unchecked:
            result, self.note = "skipped", f"The outputs were not checked, because {attempt.unchecked}."
        else:
            result = "passed"
            self.note = (
                f"The runtime's outputs are within {attempt.largest:.3g} of those of the graph that was "
                f"lowered, on {name}."
            )
        self.note += f" {attempt.caveat}" if attempt.caveat else ""
        self._check("runtime", result, max(count, 1), self.note)

    def _compare(self, attempt: Attempt, inputs: Inputs, lists: list[list[Any]]) -> None:
        in_runtime = (
            attempt.in_runtime if attempt.fault is None or attempt.fault["rule"] == "runtime-mismatch" else []
        )
        try:
            if not in_runtime and not attempt.in_graph:
                raise CannotCompare("neither the runtime nor PyTorch can run it here")
            score, found = self._comparison.judge(lists, inputs.name, attempt.in_graph, in_runtime)
        except CannotCompare as reason:
            self._check_accuracy(0, f"The program was not compared with the model, because {reason}.")
            return
        self._is_compared = True
        if self._comparison.overflows and in_runtime and attempt.fault:
            self.findings.remove(attempt.fault)  # kernels treat infinities in different ways
        self._track.is_poor |= bool(in_runtime and attempt.fault)
        score = score._replace(samples=min(score.samples, len(inputs.lists)))
        score = score._replace(worst_sample=min(score.worst_sample, score.samples - 1))
        self.findings += [] if self._track.changers else found  # a pass is known to be at fault
        self.lines.append(json.dumps({"outputs": verdict.as_json(score), "track": self._track.name}))
        subject = (
            "the built program"
            if in_runtime and not attempt.caveat
            else "the TOSA graph"
            if in_runtime
            else "the lowered graph in PyTorch"
        )
        self._check_accuracy(
            score.samples, f"Against {self._model.name}, {subject} has {verdict.figures(score, inputs.name)}."
        )

    def _check_accuracy(self, count: int, sentence: str) -> None:
        if self._settings.accuracy:
            self._track.is_poor |= self._is_poor()
            self._track.loss = (count, sentence)
            self.lines.append(self._track.accuracy_check())

    def _is_poor(self) -> bool:
        return any(each["rule"] == "output-loss" and each["severity"] != "note" for each in self.findings)

    def _sweep(self, usual: Attempt) -> None:
        example = self._model.example
        if example is None or not fits(example, user_inputs(self._method.lowered)):
            return
        example = [tidy(each) for each in example]
        sweep = Sweep(self._method.lowered, example, self._model.declared, self._planned, usual.seconds)
        progress, tried, refused, fault = Progress(f"trying other sizes of {self._method.name}"), [], 0, None
        compares = self._is_compared and not self._track.changers and not self._is_poor()
        for choices in sweep:
            if progress.seconds > _SWEEP_SECONDS:
                sweep.is_cut_short = True
                break
            if (
                inputs := next((each for each in choices if self._model.refusal(each) is None), None)
            ) is None:
                refused += 1
                continue
            progress.note(types := ", ".join(types_of(inputs)))
            tried.append(types)
            attempt = self._trial.run(
                [inputs], lambda _: f" on {tried[-1]}", is_valid=lambda _: True, timed=False
            )
            fault = attempt.fault
            if fault and fault["rule"] == "runtime-mismatch" and any(map(has_nan, attempt.in_graph[0])):
                fault = None  # the input is one of ours, and kernels treat NaN in different ways
            if fault is None and compares and (outputs := attempt.in_graph or attempt.in_runtime):
                fault = self._comparison.judge_size(inputs, outputs[0])
            if fault is not None:
                self.findings.append(fault)
                break
        if tried or refused:
            reason = (
                f"The dynamic sizes were tried with {'; '.join(tried)}."
                if tried
                else "No other size was tried."
            )
            reason += f" The model itself refuses {counted(refused, 'other size')}." if refused else ""
            reason += " Larger sizes would take too much time or memory." if sweep.is_cut_short else ""
            self._check("sizes", "failed" if fault else "passed" if tried else "skipped", len(tried), reason)

    def _check(self, check: str, result: str, count: int, reason: str) -> None:
        self.lines.append(check_line(check, self._track.name, result, count, reason))
