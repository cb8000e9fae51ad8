"""One graph's sequence of stages, and which sequence a graph belongs to."""

from collections import Counter
from typing import Any
from weakref import WeakKeyDictionary

from torch import fx
from torch.export import ExportedProgram

from passlens._recording.accuracy import Accuracy
from passlens._recording.calls import CONVERT
from passlens._recording.failures.replay import Replay
from passlens._recording.findings import check_line, counted
from passlens._recording.model.user_model import UserModel
from passlens._recording.origins import Origins
from passlens._recording.quantization.omissions import has_quantization, unused_conversion
from passlens._recording.settings import Settings
from passlens._recording.subjects import Subject, signature_of
from passlens._recording.writer import Capture, Graphs, Writer

INPUT = "(input)"
BETWEEN = "(between passes)"


class Track:
    def __init__(self, name: str, writer: Writer, settings: Settings, inputs: Any) -> None:
        self.name = name
        self.accuracy = Accuracy(settings, inputs) if settings.accuracy else None
        self.model, self.replay = UserModel(settings, inputs), Replay()
        self.is_partition = False
        self.parent: Track | None = None  # of a partition
        self.trunk: Track | None = None  # whose float model this track takes up again
        self.changers: list[str] = []  # the passes that changed the outputs
        self.loss: tuple[int, str] | None = None  # against the model: on how many inputs, and in words
        self.is_poor = False  # whether a finding says that the loss is too large
        self._runs, self._why_not_run, self._has_check = 0, "", False
        self.origins = Origins()
        self.latest: Capture | None = None  # of the last stage
        self._handles: list[Any] = []
        self._partitions: dict[tuple[str, ...], str] = {}
        self._writer = writer
        self._program: ExportedProgram | None = None
        self._spares: list[ExportedProgram] = []

    def learn(self, program: ExportedProgram | None, spares: list[ExportedProgram] | None = None) -> None:
        """`spares` are the programs that a pass holds, where it enters the weights that it adds."""
        if program is not None:
            self._program, self._spares = program, []
            if not self.is_partition:
                self.model.note_program(program)
        self._spares = spares or self._spares

    def release(self) -> None:
        """Lets go of the weights and activations, once no more stages can come."""
        self._program, self._spares, self.accuracy = None, [], None
        self.origins, self.model.example = Origins(), None

    def adopt(self, partition: "Track", backend: str, subject: Subject) -> None:
        partition.origins, partition.parent = Origins(self.origins.roots), self
        self._partitions[_partition_key(backend, subject.graph)] = partition.name

    def holds(self, subject: Subject) -> bool:
        programs = [subject.program] if subject.program else self._programs()
        capture = self._writer.capture(subject, signature_of(subject.graph, programs))
        return self.latest is not None and capture.texts == self.latest.texts

    def is_past(self, subject: Subject) -> bool:
        """Whether `subject` is the float model again, after this track has gone on to quantize it."""
        is_latest = self.latest is not None and subject.graph is self.latest.graphs[0]
        return self.model.has_quantization and not is_latest and not has_quantization(subject.graph)

    def catch_up(self, subject: Subject, name: str, source: str | None = None) -> bool:
        """Writes a stage if the graph or its results differ from the last one's. Says whether it did."""
        if self.latest is None:
            name, source = INPUT, None
        if name == BETWEEN and self.accuracy:
            self.accuracy.allow_other_mode(subject.graph)
        graphs, details = self._examine(subject, is_stage=False, by_script=name == BETWEEN)
        if graphs is None and not (details["accuracy"] or {}).get("exceeds"):
            return False
        self._write(name, graphs, {"source": source} | details)
        return True

    def stage(
        self, name: str, subject: Subject | None, details: dict[str, Any], partial: fx.Graph | None = None
    ) -> None:
        """Without a subject, the graph stays that of the last stage. `partial` is that of a failed export."""
        graphs = None
        if subject is not None:
            graphs, more = self._examine(subject, is_export=bool(details.get("root")))
        elif self.latest is None:
            # The export itself failed. A track must start with a graph, if only an empty one.
            if partial is None:
                partial = fx.Graph()
                partial.output(())
            capture = self._writer.capture(Subject(partial), signature_of(partial, []))
            graphs, more = self._writer.index(capture, Origins(), self._track_of), {"root": True}
        else:
            more = {"root": None, "accuracy": (self.accuracy.unchanged or None) if self.accuracy else None}
        self._write(name, graphs, details | more)

    def accuracy_check(self) -> str:
        """The line that sums up the passes of this track and of its partitions, and `loss`."""
        count, sentence = self.loss or (0, "")
        self._has_check = True
        if self.changers:
            passes = f"{self.changers[0]} changed the outputs."
        elif self._runs > 1:
            passes = f"{counted(self._runs, 'stage')} kept the outputs on the example input."
        else:
            passes = "" if count else self._why_not_run or "No pass ran."
        is_done = count if self.loss else self._runs > 1
        result = "failed" if self.changers or self.is_poor else "passed" if is_done else "skipped"
        return check_line(
            "accuracy", self.name, result, count or int(is_done), f"{sentence} {passes}".strip()
        )

    def close(self) -> None:
        if self.trunk and (found := unused_conversion(self.trunk.model, self.model)):
            self._writer.stage("run", self.name, None, {"findings": [found]})
        if self.accuracy and self.latest and not self._has_check:
            self._writer.line(self.accuracy_check())

    def _write(self, name: str, graphs: Graphs | None, details: dict[str, Any]) -> None:
        accuracy, whole = details.get("accuracy") or {}, self.parent or self
        whole._runs += "error" in accuracy
        self._why_not_run = self._why_not_run or accuracy.get("note", "")
        if accuracy.get("exceeds") and name != CONVERT:  # quantization is judged by what it loses
            whole.changers.append(name)
        self._writer.stage(name, self.name, graphs, details)

    def _programs(self) -> list[ExportedProgram]:
        return [self._program, *self._spares] if self._program else self._spares

    def _examine(
        self, subject: Subject, *, is_stage: bool = True, is_export: bool = False, by_script: bool = False
    ) -> tuple[Graphs | None, dict[str, Any]]:
        """The graphs to write, if any, and the keys that come with them."""
        self.learn(subject.program)
        signature = signature_of(subject.graph, self._programs())
        capture, is_first = self._writer.capture(subject, signature), self.latest is None
        changed = self.latest is None or capture.texts != self.latest.texts
        self.origins.follow(capture.graphs, signature, same=not changed)
        graphs, handles = None, capture.handles()
        if changed or is_export or (is_stage and handles != self._handles):
            graphs, self._handles = self._writer.index(capture, self.origins, self._track_of), handles
        self.latest = capture
        if is_export or self.origins.roots is None:
            self.origins.restart(capture.graphs, signature)
        accuracy = (
            self.accuracy.measure(subject, signature, changed=changed, by_script=by_script)
            if self.accuracy
            else None
        )
        return graphs, {"root": is_export or is_first or None, "accuracy": accuracy}

    def _track_of(self, lowered: Any) -> str | None:
        return self._partitions.get(_partition_key(lowered.backend_id, lowered.original_module.graph))


def _partition_key(backend: str, graph: fx.Graph) -> tuple[str, ...]:
    """A backend gets a copy of the partition, and the lowered module keeps the original."""
    return (backend, *(node.name for node in graph.nodes))


class Tracks:
    def __init__(self, writer: Writer, settings: Settings) -> None:
        self._writer = writer
        self._settings = settings
        self._partitions: Counter[str] = Counter()
        self.programs: list[Track] = []  # the most recently used comes last
        # None marks a graph that a library made for its own use, such as a pattern to search for.
        self.owners: WeakKeyDictionary[fx.Graph, Track | None] = WeakKeyDictionary()

    def close(self) -> None:
        for track in self.programs:
            track.close()

    def assign(self, subject: Subject, track: Track) -> None:
        self.owners[subject.graph] = track
        if track in self.programs:
            self.programs.remove(track)
            self.programs.append(track)

    def find(self, subject: Subject, candidates: list[Track]) -> Track:
        """A new graph is a copy or an edit: of a track that looks the same, or else of the latest."""
        if (owner := self.owners.get(subject.graph)) is not None:
            return owner
        if len(candidates) <= 1:
            return candidates[0] if candidates else self.new_program()
        return next((track for track in reversed(candidates) if track.holds(subject)), candidates[-1])

    def new_program(self) -> Track:
        if self.programs and self.programs[-1].latest is None:  # its export failed
            return self.programs[-1]
        name = f"program {len(self.programs) + 1}" if self.programs else "main"
        inputs = None if self.programs else self._settings.inputs
        self.programs.append(self._track(name, inputs))
        return self.programs[-1]

    def branch(self, trunk: Track) -> Track:
        track = self.new_program()
        track.trunk, track.model = trunk, trunk.model.in_float()
        track.replay.note_export(track.model.first)
        if track.accuracy:
            track.accuracy = Accuracy(self._settings, track.model.example)
        return track

    def new_partition(self, backend: str, subject: Subject, around: list[Track]) -> Track:
        """`around` are the tracks of the call that lowers the partition."""
        self._partitions[backend] += 1
        names = list(map(str, subject.program.graph_signature.user_inputs)) if subject.program else []
        found = (track.accuracy.inputs_for(names) for track in reversed(self.programs) if track.accuracy)
        inputs = next((values for values in found if values is not None), None)
        partition = self._track(f"{backend} partition {self._partitions[backend]}", inputs)
        partition.is_partition = True

        def shared_nodes(model: Track) -> int:
            roots = model.origins.roots
            return sum(roots.trace(node) is not None for node in subject.graph.nodes) if roots else 0

        model = max(reversed(self.programs), key=shared_nodes, default=None)
        if model is not None and (shared_nodes(model) or model in around):
            model.adopt(partition, backend, subject)
        return partition

    def _track(self, name: str, inputs: Any) -> Track:
        return Track(name, self._writer, self._settings, inputs)
