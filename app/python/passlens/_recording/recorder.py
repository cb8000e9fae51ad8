"""Decides what a hooked call writes.

Calls nest, and a library also exports and transforms graphs of its own, such as the patterns that a pass
looks for. So each thread has a stack of the calls in progress, and a call's `Kind` says which of the calls
inside it are passes over the user's graph.
"""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from torch import fx, nn
from torch.export import ExportedProgram

from passlens._hooking import Guard
from passlens._recording import outcomes
from passlens._recording.calls import BUILD, CONVERT, Call, Kind
from passlens._recording.diagnosis import Diagnosis
from passlens._recording.failures import place
from passlens._recording.failures.unwinding import Unwinding
from passlens._recording.refusals import Refusals
from passlens._recording.settings import Settings
from passlens._recording.sizes.guards import note_guard
from passlens._recording.subjects import Subject, subjects_of
from passlens._recording.track import BETWEEN, Track, Tracks
from passlens._recording.writer import Writer


class _Thread(threading.local):
    def __init__(self) -> None:
        self.calls: list[Call] = []


class Recorder:
    def __init__(self, writer: Writer, settings: Settings, guard: Guard) -> None:
        self.guard = guard
        self.refusals = Refusals()
        self._writer = writer
        self._tracks = Tracks(writer, settings)
        self.diagnosis = Diagnosis(writer, settings, self.note_failure)
        self._thread = _Thread()
        self._unwinding = Unwinding(writer, self.diagnosis)
        self._lock = threading.RLock()
        self._process = os.getpid()

    def close(self) -> None:
        if os.getpid() == self._process:
            with self.guarded():
                self.diagnosis.close()
            with self.guarded():
                self._tracks.close()
                self._writer.end()

    def observe(self, call: Call, proceed: Callable[[], Any]) -> Any:
        """Returns or raises whatever `proceed` does."""
        calls = self._thread.calls
        if self._is_muted():
            return proceed()
        entered, counts = time.perf_counter(), False
        with self.guarded():
            counts = self._enter(call)
            if counts and call.kind is not Kind.IGNORED:
                self.diagnosis.before(call, is_outermost=self._parent() is None)
        if not counts:
            return proceed()
        result, error, started = None, None, time.perf_counter()
        calls.append(call)
        try:
            result = proceed()
            return result
        except BaseException as thrown:
            error = thrown
            raise
        finally:
            seconds = time.perf_counter() - started - call.nested_seconds
            calls.pop()
            with self.guarded():
                self._leave(call, result, error, seconds)
            if call.kind is not Kind.IGNORED and (error is None or not calls):
                with self.guarded():
                    self._unwinding.settle(call, error)
            for track in call.tracks.values() if not calls else ():
                track.replay.seconds += seconds + call.nested_seconds
            if calls and call.kind is not Kind.IGNORED:
                calls[-1].nested_seconds += time.perf_counter() - entered

    def snapshot(self, value: Any, label: str, source: str) -> None:
        with self.guarded():
            subjects = subjects_of(value)
            if not subjects:
                raise TypeError(f"snapshot {label!r} is of a {type(value).__name__}, which holds no graph")
            for subject in subjects.values():
                track = self._tracks.find(subject, self._candidates())
                self._tracks.assign(subject, track)
                track.stage(label, subject, {"source": source})

    def rewritten(self, before: ExportedProgram, after: ExportedProgram, label: str, source: str) -> None:
        """`after` is a new model that `passlens.run` made, so later nodes have their origins in it."""
        with self.guarded():
            old, new = subjects_of(before)["forward"], subjects_of(after)["forward"]
            track = self._tracks.find(old, self._candidates())
            track.catch_up(old, BETWEEN)
            self._tracks.assign(new, track)
            track.stage(label, new, {"source": source, "root": True})

    def note_program(self, value: Any, derived: Any = None) -> None:
        """Remembers a program whose passes will only get its graph, or that `derived` was made from it."""
        if isinstance(value, ExportedProgram) and not self._is_muted():
            with self.guarded():
                subject = subjects_of(value)["forward"]
                if self._concerns_user([subject]):
                    track = self._tracks.find(subject, self._candidates())
                    track.learn(value)
                    for each in subjects_of(value if derived is None else derived).values():
                        self._tracks.assign(each, track)

    def note_folding(self, module: Any) -> None:
        """`convert_pt2e` is about to replace the float weights."""
        calls = self._thread.calls
        if calls and calls[-1].name == CONVERT and not self._is_muted():
            call, started = calls[-1], time.perf_counter()
            with self.guarded():
                self.diagnosis.rank_layers(call, module)
            call.nested_seconds += time.perf_counter() - started

    def note_failure(self, name: str, model: nn.Module, describe: Callable[[], dict[str, Any]]) -> None:
        """For a step of the script that is no pass. `describe` gives the stage's `error`."""
        if not self._thread.calls and not self._is_muted():
            with self.guarded():
                self._track_of_model(model).stage(name, None, {"error": describe()})

    def backend_call(self) -> Call | None:
        """The call of a backend's `preprocess` that is running its own code, if any."""
        calls = self._thread.calls
        return calls[-1] if calls and calls[-1].kind is Kind.BACKEND else None

    def note_tracing(self, output: Any) -> None:
        calls = self._thread.calls
        if calls and calls[-1].kind is Kind.EXPORT and calls[-1].traced is None:
            calls[-1].traced = getattr(output, "graph", None)

    def note_guard(self, environment: Any, condition: Any) -> None:
        calls = self._thread.calls
        if calls and len(tracks := list(calls[-1].tracks.values())) == 1:
            with self.guarded():
                note_guard(environment, condition, (tracks[0].parent or tracks[0]).model.guards)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """For the recorder's own work, which must neither be recorded nor break the export."""
        self._thread.calls.append(Call(Kind.IGNORED, "", None, None))
        try:
            with self.guard(), self._lock:
                yield
        finally:
            self._thread.calls.pop()

    def _is_muted(self) -> bool:
        calls = self._thread.calls
        inside = bool(calls) and calls[-1].kind not in (Kind.PASS, Kind.PIPELINE, Kind.BACKEND)
        return inside or os.getpid() != self._process

    def _parent(self) -> Call | None:
        return next((call for call in reversed(self._thread.calls) if call.kind is not Kind.IGNORED), None)

    def _candidates(self) -> list[Track]:
        parent = self._parent()
        if parent is None:
            return self._tracks.programs
        inside = list(parent.tracks.values())
        return [track for track in self._tracks.programs if track in inside] or inside

    def _concerns_user(self, subjects: list[Subject], *, exports: bool = False) -> bool:
        parent, owners = self._parent(), self._tracks.owners
        if any(subject.graph in owners and owners[subject.graph] is None for subject in subjects):
            return False
        if parent is None:
            return not _serves_a_library(exports=exports)
        if parent.kind is Kind.PASS:
            return any(subject.graph in parent.graphs for subject in subjects)
        return bool(subjects)

    def _enter(self, call: Call) -> bool:
        parent = self._parent()
        is_model = isinstance(call.argument, nn.Module) and not isinstance(call.argument, fx.GraphModule)
        call.subjects = {} if is_model else subjects_of(call.argument)
        call.graphs = [subject.graph for subject in call.subjects.values()]
        if not call.subjects and call.kind is not Kind.EXPORT:
            return False
        if parent and parent.name == call.name and parent.graphs == call.graphs and not parent.nested_seconds:
            return False  # one pass, seen by its manager's hook and by its own
        if not self._concerns_user(list(call.subjects.values()), exports=call.kind is Kind.EXPORT):
            call.kind = Kind.IGNORED
            return True
        if not call.subjects:
            call.tracks["forward"] = self._track_of_model(call.argument)
        for key, subject in call.subjects.items():
            if call.kind is Kind.PARTITIONER:  # it gets a copy of the program, with fake weights
                subject = call.subjects[key] = subject._replace(program=None)
            track = call.tracks[key] = self._track_of(call, subject)
            self._tracks.assign(subject, track)
            held = getattr(call.step, "__dict__", {}).values()
            track.learn(subject.program, [value for value in held if isinstance(value, ExportedProgram)])
            if parent is None or parent.kind is not Kind.PASS:
                track.catch_up(subject, BETWEEN)
            elif track.catch_up(subject, parent.name, parent.source):
                self._writer.begin(parent.name, track.name)  # that stage was only its first part
        for track in call.tracks.values():
            self._writer.begin(call.name, track.name)
        return True

    def _track_of(self, call: Call, subject: Subject) -> Track:
        owner = self._tracks.owners.get(subject.graph)
        if call.kind is Kind.BACKEND and (owner is None or owner in self._tracks.programs):
            around = self._candidates() if self._parent() else []
            call.started.append(self._tracks.new_partition(call.name.partition(".")[0], subject, around))
            return call.started[-1]
        track = self._tracks.find(subject, self._candidates())
        starts_over = call.name.startswith(("prepare_", "to_edge", "run_decompositions", "export"))
        if starts_over and self._parent() is None and track.is_past(subject):
            return self._tracks.branch(track)
        return track

    def _track_of_model(self, model: Any) -> Track:
        """A model continues a track if it wraps that track's graph."""
        parts = model.modules() if isinstance(model, nn.Module) else ()
        owners = (self._tracks.owners.get(part.graph) for part in parts if isinstance(part, fx.GraphModule))
        return next(filter(None, owners), None) or self._tracks.new_program()

    def _leave(self, call: Call, result: Any, error: BaseException | None, seconds: float) -> None:
        results = {} if error else subjects_of(result)
        if call.kind is Kind.IGNORED:
            for subject in results.values():
                self._tracks.owners.setdefault(subject.graph, None)
            return
        if len(results) == 1 == len(call.tracks):
            results = dict(zip(call.tracks, results.values(), strict=True))
        details: dict[str, Any] = {"source": call.source, "seconds": round(seconds / len(call.tracks), 6)}
        is_news = error is not None and self._unwinding.is_news(error)
        if call.messages is not None and not error:
            details |= outcomes.partitioning(call.step, result, self.refusals, call.messages)
        if call.kind is Kind.EXPORT:
            details["root"] = True
        for key, track in call.tracks.items():
            after = results.get(key)
            if after is None and call.kind is Kind.PASS and call.graphs[-1] is call.subjects[key].graph:
                after = call.subjects[key]  # it worked in place
            if after is not None:
                self._tracks.assign(after, track)
                if parent := self._parent():
                    parent.graphs[len(parent.subjects) :] = [after.graph]
            more: dict[str, Any] = {}
            partial = None
            if error is not None and is_news:
                more, is_news = {"error": place.failure(error)}, False
                with self.guarded():
                    partial = self._unwinding.note(error, call, track, after, more["error"])
            elif call.kind is Kind.BACKEND and not error:
                with self.guarded():
                    more = self.diagnosis.backend_details(call, track, result)
            elif after is not None and not error:
                track.learn(after.program)
                with self.guarded():
                    is_built = call.name == BUILD
                    more = (
                        self.diagnosis.build_findings(call, key, result)
                        if is_built
                        else self.diagnosis.details(call, key, after)
                    )
            if error is not None and "error" not in more:
                more["threw"] = True  # a pass inside it has the error
            if call.name.startswith("to_e"):
                more["method"] = key
            try:
                track.stage(call.name, after, details | more, partial)
            except Exception:
                track.stage(
                    call.name, None, details | more
                )  # or the pass would seem to have killed the process
                raise
        for track in call.started:
            track.release()
        if call.name == BUILD and not error:
            with self.guarded():
                self.diagnosis.note_build(call, result)
            for method in call.tracks:
                with self.guarded():
                    self.diagnosis.examine(call, method, result)


def _serves_a_library(*, exports: bool) -> bool:
    """Whether a call outside any pass comes from a library that is loading, or that is building a pattern."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = f"{frame.f_globals.get('__name__')}."
        if frame.f_code.co_name == "<module>" and module.startswith(("torch.", "torchao.", "executorch.")):
            return True
        if exports and module.startswith(("torch.ao.quantization.pt2e.", "torchao.quantization.pt2e.")):
            return True
    return False
