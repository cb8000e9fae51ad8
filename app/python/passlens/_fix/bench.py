"""Builds, runs and times candidates, each in a process of its own."""

import itertools
import math
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import fx
from torch.export import ExportedProgram

from passlens._fix import recording, runtime, samples, timing
from passlens._fix.build import Build
from passlens._fix.child import in_child
from passlens._fix.facts import facts_of, survey_of
from passlens._fix.loaded import Loaded
from passlens._fix.samples import Accuracy
from passlens._fix.simulation import Execution, layers_of, outputs_of
from passlens._fix.source import DATA_SUFFIX, Source
from passlens._fix.trials import Diagnosis, Dropped, Figures, Layer, Race, Recipe, Survey
from passlens._programs import BadInput
from passlens._recording.runtime.buffers import lost_starts

_Result = TypeVar("_Result")

_MOST_SCREENED = 48  # samples
_LEAST_CHANGE = 0.01  # of all elements, for folding to be worth a build
_PATIENCE = 4.5  # times the processor time that was spent before the search


class RealBench:
    """`seconds` is how long one step may take. `folder` must outlive the files of the figures."""

    def __init__(
        self, build: Build, given: Any, folder: Path, *, seconds: float, measure: str | None
    ) -> None:
        self.facts = facts_of(build)
        self.deadline, self._patience = math.inf, _PATIENCE * sum(os.times()[:4])
        self.runs_here: bool | None = None  # until a program has run, or the recorder has said that none can
        self.data_file = folder / f"fixed{DATA_SUFFIX}"
        self._build, self._folder, self._seconds, self._measure = build, folder, seconds, measure
        self._numbers, self._results = itertools.count(), dict[tuple[str, str], Any]()
        self._recorded_calls: dict[str, int] = {}  # by recipe, where a later sample has shown a fault
        self._samples = samples.samples_of(build, given)
        methods = build.methods.items()
        self._stores_samples = not given and any(m.calibration and m.calibration.inputs for _, m in methods)
        if any(each.calibration for _, each in methods):
            calibration = {name: each.calibration.inputs for name, each in methods if each.calibration}
            torch.save(
                {"calibration": calibration, "samples": {} if given else self._samples}, self.data_file
            )
        try:
            self.references = self._in_child(self._references)
        except Dropped as reason:
            raise BadInput(f"the float model does not run on its inputs. {reason}") from None
        self._interface = runtime.interface_of(build.built) if build.built else None
        self._original = _saved(build.built, self._new_file()) if build.built else None

    def source(self, recipe: Recipe) -> Source:
        return Source(self._build, recipe, stores_samples=self._stores_samples)

    def original(self) -> Figures:
        if self._original is None:
            raise Dropped(
                f"The script throws {self._build.error}" if self._build.error else "Nothing was built."
            )
        return self._judged(self._original, ())

    def build(self, recipe: Recipe) -> Figures:
        return self._judged(self.unjudged(recipe), recipe)

    def unjudged(self, recipe: Recipe) -> Figures:
        file = self._new_file()
        return self._once("build", recipe, lambda: self._make(recipe, file))

    def discard(self, figures: Figures) -> None:
        shutil.rmtree(figures.file.parent, ignore_errors=True)

    def race(self, first: Figures, second: Figures) -> Race | None:
        files = first.file, second.file
        if command := self._measure:
            return self._in_child(lambda: timing.race_by_command(files, command))
        inputs = {name: runtime.leaves_of(each.inputs) for name, each in self._build.methods.items()}
        return self._in_child(lambda: timing.race_here(files, inputs)) if self.runs_here else None

    def screen(self, recipe: Recipe) -> float:
        return min(each.others for each in self._in_pytorch(recipe).values())

    def survey(self, recipe: Recipe) -> Survey:
        def work() -> Survey:
            source, execution = self._start(recipe)
            exports = []
            for blocks in source.methods.values():
                execution.run(blocks[: [each.step for each in blocks].index("export") + 1])
                exports.append((execution.names["model"], execution.names["program"]))
            return survey_of(exports)

        return self._once("survey", recipe, work)

    def layers(self, recipe: Recipe) -> list[Layer]:
        def work() -> list[Layer]:
            source, execution = self._start(recipe)
            return [
                layer
                for name, method in self._build.methods.items()
                for layer in layers_of(
                    execution, source.methods[name], recipe[-1], method, self._samples[name]
                )
            ]

        return self._once("layers", recipe, work)

    def has_time_to_spare(self) -> bool:
        return sum(os.times()[:4]) < self._patience

    def diagnose(self, recipe: Recipe) -> Diagnosis:
        return recording.diagnosis_in(self.recorded(recipe))

    def recorded(self, recipe: Recipe) -> Path:
        """A recording of the recipe's build, and of its run."""
        path = self._folder / f"{next(self._numbers)}.passlens"
        some = {
            name: each[: self._recorded_calls.get(repr(recipe), 3)] for name, each in self._samples.items()
        }
        return self._once("record", recipe, lambda: recording.record(lambda: self._start(recipe), some, path))

    def _references(self) -> dict[str, samples.Reference]:
        return {
            name: samples.reference_of(method, self._samples[name], in_eval_mode=self.facts.is_training)
            for name, method in self._build.methods.items()
        }

    def _start(self, recipe: Recipe) -> tuple[Source, Execution]:
        source = self.source(recipe)
        return source, Execution(self._build, source, self._samples, self._folder)

    def _make(self, recipe: Recipe, file: Path) -> Figures:
        source, execution = self._start(recipe)
        is_rewrite, is_worth_it = bool(recipe) and recipe[-1].kind in ("run-passes", "fold-constants"), False
        for block in (each for blocks in source.methods.values() for each in blocks):
            before = _calls(execution.names["program"]) if is_rewrite and block.cure == recipe[-1] else None
            execution.run([block])
            if before is not None:
                after = _calls(execution.names["program"])
                changed = (before - after).total() + (after - before).total()
                is_worth_it |= changed > _LEAST_CHANGE * before.total() * (
                    bool(self.runs_here) and recipe[-1].kind == "fold-constants"
                )
        if is_rewrite and not is_worth_it:
            raise Dropped("It finds nothing worth changing.")
        execution.run(source.closing)
        if self._interface not in (None, runtime.interface_of(execution.names["built"])):
            raise Dropped("It changes the program's inputs or outputs.")
        return _saved(execution.names["built"], file)

    def _judged(self, figures: Figures, recipe: Recipe) -> Figures:
        def run() -> dict[str, Accuracy]:
            loaded = Loaded(figures.file)
            return {
                name: samples.judge(r, runtime.outputs_of(loaded, name, r.calls))
                for name, r in self.references.items()
            }

        accuracies = None
        if self.runs_here is not False:
            try:
                accuracies, self.runs_here = self._in_child(run), True
            except Dropped as reason:
                if self.runs_here or not recording.cannot_run_in(self.recorded(recipe)):
                    raise Dropped(f"It fails in the runtime. {reason}") from None
                self.runs_here = self.facts.is_for_xnnpack = False
        accuracies = accuracies or self._in_pytorch(recipe)
        self._recorded_calls[repr(recipe)] = max(3, *(each.outlier + 1 for each in accuracies.values()))
        figures.scores = {name: each.held_out for name, each in accuracies.items()}
        figures.sqnr = min(each.held_out.sqnr for each in accuracies.values())
        figures.lowest = min(each.lowest for each in accuracies.values())
        return figures

    def _in_pytorch(self, recipe: Recipe) -> dict[str, Accuracy]:
        def work() -> dict[str, Accuracy]:
            source, execution = self._start(recipe)
            found = {}
            for name, method in self._build.methods.items():
                function, reference = execution.callable_after(source.methods[name]), self.references[name]
                results = outputs_of(function, method, reference.calls[:_MOST_SCREENED])
                found[name] = samples.judge(reference, results)
            return found

        return self._once("screen", recipe, work)

    def _new_file(self) -> Path:
        return self._folder / str(next(self._numbers)) / "program.pte"

    def _once(self, job: str, recipe: Recipe, work: Callable[[], _Result]) -> _Result:
        if (key := (job, repr(recipe))) not in self._results:
            try:
                self._results[key] = self._in_child(work)
            except Dropped as reason:
                self._results[key] = reason
        if isinstance(self._results[key], Dropped):
            raise self._results[key]
        return self._results[key]  # type: ignore[no-any-return]

    def _in_child(self, work: Callable[[], _Result]) -> _Result:
        return in_child(work, self._folder, seconds=self._seconds, deadline=self.deadline)


def _calls(program: ExportedProgram) -> Counter[str]:
    """The elements that each kind of call writes. Names are left out, since saving a program changes them."""
    calls = Counter[str]()
    for module in (each for each in program.graph_module.modules() if isinstance(each, fx.GraphModule)):
        for node in module.graph.nodes:
            if node.op == "call_function" and not re.search("quant|subclass", str(node.target)):
                count = getattr(node.meta.get("val"), "numel", int)()
                count = count if isinstance(count, int) else count.node.hint or 0
                calls[str((node.target, fx.map_arg(node.args, lambda _: None)))] += count + 1
    return calls


def _saved(built: Any, file: Path) -> Figures:
    file.parent.mkdir()
    with file.open("wb") as stream:
        built.write_to_file(stream)
    built.write_tensor_data_to_file(str(file.parent))
    figures = Figures(
        file, sum(each.stat().st_size for each in file.parent.iterdir()), *runtime.counts_of(built)
    )
    figures.has_unused_weights = runtime.has_unused_weights(built)
    figures.lost_buffers = sorted(
        {path for m in built.methods for path in lost_starts(built.exported_program(m))}
    )
    return figures
