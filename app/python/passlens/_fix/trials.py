"""What the search asks of a bench, and what it learns. This module does not import PyTorch."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from passlens._cures import Cure

Recipe = tuple[Cure, ...]


class Dropped(Exception):
    """A candidate is of no use. The message says why, in a sentence."""


class OutOfTime(Exception):
    pass


@dataclass
class Figures:
    """Of a program that was built. If it cannot run here, its accuracy is that of its graph in PyTorch."""

    file: Path
    bytes: int
    partitions: int
    cpu_calls: int
    sqnr: float = -math.inf  # on the samples that were held out
    lowest: float = -math.inf  # of that, of the other samples, and of any ruined part of an output
    ms: float | None = None
    lost_buffers: list[str] = field(default_factory=list)  # whose first value it does not store
    has_unused_weights: bool = False
    scores: dict[str, Any] = field(default_factory=dict)  # the Judge's on the held-out samples, by method


@dataclass
class Trial:
    recipe: Recipe
    added: Recipe  # the cures that it has more than the best program of its time
    figures: Figures | None = None
    is_kept: bool = False
    reason: str = ""

    def as_json(self, chosen: "Trial") -> dict[str, Any]:
        known: dict[str, Any] = {}
        if figures := self.figures:
            known = {"bytes": figures.bytes, "partitions": figures.partitions}
            known |= {"sqnr_db": round(figures.sqnr, 2)} if math.isfinite(figures.sqnr) else {}
            known |= {} if figures.ms is None else {"ms": round(figures.ms, 4)}
        known |= {"chosen": True} if self is chosen else {}
        cures = [each.as_json() for each in self.recipe]
        return {"cures": cures, "kept": self.is_kept, "reason": self.reason, **known}


class Race(NamedTuple):
    ms: float  # of the first program
    ratio: float  # the second program's time over the first's
    noise: float  # how far the logarithm of that ratio may be from the truth


class Layer(NamedTuple):
    names: list[str]  # the modules or nodes that must stay in float to be rid of its noise
    noise: float  # the power that it alone adds to the outputs, relative to theirs
    cost: float  # of that in size and time, in any unit


class Diagnosis(NamedTuple):
    faults: list[str]  # the rules of what fails or is wrong
    cures: list[Cure]
    others: tuple[str, ...] = ()  # the causes of the findings that fix does not set out to mend


@dataclass
class Facts:
    """About the script. `options` are the cures that keep the values and may gain something."""

    is_quantized: bool = False
    is_coarse: bool = False  # it has weights of four bits or fewer
    is_half: bool = False
    is_training: bool = False
    is_edited: bool = False  # after its export, in a way that building again does not repeat
    can_drop_quantization: bool = False
    is_for_xnnpack: bool = True
    has_data_file: bool = False
    has_quantized_tables: bool = False
    has_unfused_tables: bool = False
    options: list[Recipe] = field(default_factory=list)
    pipelines: list[str] = field(default_factory=lambda: ["for-xnnpack"])


@dataclass
class Survey:
    """Where a float model's weights and multiplications are, as shares of all."""

    bytes: int = 0
    tables: float = 0
    linears: float = 0  # modules that quantize_ takes, once `transposed` are linear layers too
    other_products: float = 0
    convolutions: float = 0
    table_bytes: dict[str, int] = field(default_factory=dict)  # by module
    transposed: list[str] = field(default_factory=list)  # classes
    has_spelled_products: bool = False  # such as `x @ weight.T`
    has_recurrent_layers: bool = False
    has_attention: bool = False
    has_tied_weights: bool = False


class Bench(Protocol):
    """Any method may raise Dropped or OutOfTime."""

    facts: Facts

    def original(self) -> Figures:
        """The script's own program."""

    def build(self, recipe: Recipe) -> Figures: ...

    def race(self, first: Figures, second: Figures) -> Race | None:
        """None if nothing here can time them."""

    def screen(self, recipe: Recipe) -> float:
        """The decibels in PyTorch, without the samples that are held out."""

    def survey(self, recipe: Recipe) -> Survey: ...

    def layers(self, recipe: Recipe) -> list[Layer]:
        """Those that the recipe's last cure quantizes."""

    def has_time_to_spare(self) -> bool:
        """Whether a build that cannot be chosen is still worth the wait."""

    def diagnose(self, recipe: Recipe) -> Diagnosis:
        """Builds and runs the recipe under the recorder."""
