"""The dynamic sizes that the user has asked for."""

from collections.abc import Collection
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram, dynamic_shapes
from torch.utils import _pytree as pytree


class Declared(NamedTuple):
    input: int  # among the user's inputs
    dimension: int
    is_auto: bool
    minimum: int | None  # only if the user wrote one
    maximum: int | None = None  # of a Dim.AUTO or Dim.DYNAMIC, which an export may lower


def declared_sizes(
    model: Any, shapes: Any, program: ExportedProgram, with_minimum: Collection[str]
) -> list[Declared]:
    """`with_minimum` names each `Dim` that was given a `min`. Without one, its `min` is 0 too."""
    if not shapes or program.example_inputs is None:
        return []
    args, kwargs = program.example_inputs
    if hasattr(shapes, "dynamic_shapes"):  # a ShapesCollection
        shapes = shapes.dynamic_shapes(model, args, kwargs)
    combined: Any = dynamic_shapes._combine_args(model, args, kwargs)
    if not isinstance(shapes, dict):
        combined = type(shapes)(combined.values())
    positions = {id(leaf): n for n, leaf in reversed(list(enumerate(pytree.tree_leaves((args, kwargs)))))}
    found: list[Declared] = []

    def note(_: Any, value: Any, marks: Any) -> None:
        if not isinstance(value, torch.Tensor) or not marks or id(value) not in positions:
            return
        for dimension, mark in marks.items() if isinstance(marks, dict) else enumerate(marks):
            hint = getattr(getattr(mark, "type", mark), "name", None)
            if mark is None or isinstance(mark, int) or hint == "STATIC":
                continue
            minimum = getattr(mark, "min", None)
            if minimum == 0 and hint is None and _name_of(mark) not in with_minimum:
                minimum = None
            place, maximum = (
                (positions[id(value)], dimension % value.dim()),
                hint and getattr(mark, "max", None),
            )
            found.append(Declared(*place, hint == "AUTO", minimum, maximum or None))

    dynamic_shapes._tree_map_with_path(note, combined, shapes, tree_name="inputs")
    return found


def _name_of(mark: Any) -> str:
    return str(getattr(mark, "root", mark).__name__)
