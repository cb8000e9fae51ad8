"""A hooked call in progress."""

import enum
from dataclasses import dataclass, field
from typing import Any

from torch import fx
from torch.export import ExportedProgram

from passlens._recording.exports import Fixing
from passlens._recording.refusals import Hearing
from passlens._recording.subjects import Subject
from passlens._recording.track import Track


class Kind(enum.Enum):
    PASS = enum.auto()  # those calls inside it count that continue with its graph
    PIPELINE = enum.auto()  # all calls inside it count
    BACKEND = enum.auto()  # a pipeline, each of whose graphs starts a track
    EXPORT = enum.auto()  # no call inside it counts, nor inside the next three
    OPAQUE = enum.auto()
    PARTITIONER = enum.auto()
    IGNORED = enum.auto()


@dataclass
class Call:
    kind: Kind
    name: str
    source: str | None
    argument: Any  # what holds the graph that goes in
    step: Any = None  # the pass, if it is an object
    subjects: dict[str, Subject] = field(default_factory=dict)
    tracks: dict[str, Track] = field(default_factory=dict)
    graphs: list[fx.Graph] = field(default_factory=list)  # its own, and the latest result of a pass inside it
    started: list[Track] = field(default_factory=list)  # the partitions that end with it
    nested_seconds: float = 0.0
    hearing: Hearing | None = None  # what a partitioner said
    options: Any = None  # an export's dynamic shapes, or the config of `to_executorch`
    traced: fx.Graph | None = None  # the graph that Dynamo is making
    fixings: dict[Any, Fixing] = field(default_factory=dict)  # the symbols that became numbers
    ranking: dict[str, Any] | None = None  # of the layers that were quantized
    lowered: dict[str, ExportedProgram] = field(default_factory=dict)  # what is being built, by method
