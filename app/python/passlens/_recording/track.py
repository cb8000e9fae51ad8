"""One graph's sequence of stages, and which sequence a graph belongs to."""

from collections import Counter
from typing import Any
from weakref import WeakKeyDictionary

from torch import fx
from torch.export import ExportedProgram

from passlens._recording.accuracy import Accuracy, Settings
from passlens._recording.subjects import Subject, signature_of
from passlens._recording.writer import Graphs, Writer

INPUT = "(input)"
BETWEEN = "(between passes)"


class Track:
    def __init__(self, name: str, writer: Writer, accuracy: Accuracy | None) -> None:
        self.name = name
        self.accuracy = accuracy
        self.graphs: Graphs | None = None  # of the last stage
        self._writer = writer
        self._program: ExportedProgram | None = None
        self._spares: list[ExportedProgram] = []

    def learn(self, program: ExportedProgram | None, spares: list[ExportedProgram] | None = None) -> None:
        """`spares` are the programs that a pass holds, where it enters the weights that it adds."""
        if program is not None:
            self._program, self._spares = program, []
        self._spares = spares or self._spares

    def release(self) -> None:
        """Lets go of the weights and activations, once no more stages can come."""
        self._program, self._spares, self.accuracy = None, [], None

    def holds(self, subject: Subject) -> bool:
        programs = [subject.program] if subject.program else self._programs()
        return self._writer.capture(subject, signature_of(subject.graph, programs)) == self.graphs

    def catch_up(self, subject: Subject, name: str, source: str | None = None) -> bool:
        """Writes a stage if the graph or its results differ from the last one's. Says whether it did."""
        graphs, accuracy = self._examine(subject)
        if graphs is None and not (accuracy and accuracy.get("exceeds")):
            return False
        if self.graphs is None:
            name, source = INPUT, None
        self._write(name, graphs, {"source": source, "accuracy": accuracy})
        return True

    def stage(self, name: str, subject: Subject | None, details: dict[str, Any]) -> None:
        """Without a subject, the graph stays that of the last stage."""
        if subject is not None:
            graphs, accuracy = self._examine(subject)
        else:
            graphs, accuracy = None, (self.accuracy.unchanged or None) if self.accuracy else None
        if graphs is None and self.graphs is None:
            # The export itself failed. A track must start with a graph, so it gets an empty one.
            empty = fx.Graph()
            empty.output(())
            graphs = self._writer.capture(Subject(empty), signature_of(empty, []))
            self._writer.stage(name, self.name, graphs, details)
        else:
            self._write(name, graphs, details | {"accuracy": accuracy})

    def _programs(self) -> list[ExportedProgram]:
        return [self._program, *self._spares] if self._program else self._spares

    def _examine(self, subject: Subject) -> tuple[Graphs | None, dict[str, Any] | None]:
        self.learn(subject.program)
        signature = signature_of(subject.graph, self._programs())
        graphs = self._writer.capture(subject, signature)
        changed = graphs != self.graphs
        accuracy = self.accuracy.measure(subject, signature, changed=changed) if self.accuracy else None
        return graphs if changed else None, accuracy

    def _write(self, name: str, graphs: Graphs | None, details: dict[str, Any]) -> None:
        self._writer.stage(name, self.name, graphs, details)
        self.graphs = graphs or self.graphs


class Tracks:
    def __init__(self, writer: Writer, settings: Settings | None) -> None:
        self._writer = writer
        self._settings = settings
        self._partitions: Counter[str] = Counter()
        self.programs: list[Track] = []  # the most recently used comes last
        # None marks a graph that a library made for its own use, such as a pattern to search for.
        self.owners: WeakKeyDictionary[fx.Graph, Track | None] = WeakKeyDictionary()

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
        if self.programs and self.programs[-1].graphs is None:  # its export failed
            return self.programs[-1]
        name = f"program {len(self.programs) + 1}" if self.programs else "main"
        inputs = self._settings.inputs if self._settings and not self.programs else None
        self.programs.append(self._track(name, inputs))
        return self.programs[-1]

    def new_partition(self, backend: str, subject: Subject) -> Track:
        self._partitions[backend] += 1
        names = list(map(str, subject.program.graph_signature.user_inputs)) if subject.program else []
        found = (track.accuracy.inputs_for(names) for track in reversed(self.programs) if track.accuracy)
        inputs = next((values for values in found if values is not None), None)
        return self._track(f"{backend} partition {self._partitions[backend]}", inputs)

    def _track(self, name: str, inputs: Any) -> Track:
        return Track(name, self._writer, Accuracy(self._settings, inputs) if self._settings else None)
