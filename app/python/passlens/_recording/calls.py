"""A hooked call in progress."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import fx
from torch.export import ExportedProgram

from passlens._recording.findings import Finding
from passlens._recording.refusals import Messages
from passlens._recording.subjects import Subject

if TYPE_CHECKING:
    from passlens._recording.track import Track

CONVERT, BUILD = "convert_pt2e", "to_executorch"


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
    tracks: dict[str, "Track"] = field(default_factory=dict)
    graphs: list[fx.Graph] = field(default_factory=list)  # its own, and the latest result of a pass inside it
    started: list["Track"] = field(default_factory=list)  # the partitions that end with it
    nested_seconds: float = 0.0
    messages: Messages | None = None  # what a partitioner said
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    traced: fx.Graph | None = None  # the graph that Dynamo is making
    vela: dict[str, Any] | None = None  # its tables about a partition
    is_retry: bool = False  # whether it exports the same module as the track's last export
    ranking: dict[str, Any] | None = None  # of the layers that were quantized
    findings: list[Finding] = field(default_factory=list)  # about the graph that goes in
    lowered: dict[str, ExportedProgram] = field(default_factory=dict)  # what is being built, by method

    def option(self, name: str) -> Any:
        """The argument after the first."""
        return self.args[1] if len(self.args) > 1 else self.kwargs.get(name)

    def example(self) -> tuple[Any, Any]:
        """For an export: the model's arguments and keywords."""
        keywords = self.args[2] if len(self.args) > 2 else self.kwargs.get("kwargs")
        return self.option("args") or (), keywords or {}

    def repeater(self) -> Callable[..., Any]:
        """For an export: a function that exports another model with the same arguments."""
        name, args, needs_grad = self.name, self.args[1:], torch.is_grad_enabled()
        kwargs = {key: value for key, value in self.kwargs.items() if value is not self.argument}

        def repeat(model: Any, **changes: Any) -> Any:
            with torch.set_grad_enabled(needs_grad):
                return getattr(torch.export, name)(model, *args, **kwargs | changes)

        return repeat
