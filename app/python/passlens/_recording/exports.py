"""What an export did other than it was asked to: sizes that it fixed, and guesses of `draft_export`."""

import sys
import traceback
from typing import Any, NamedTuple

import torch
from torch import fx
from torch.export import ExportedProgram, dynamic_shapes
from torch.utils import _pytree as pytree

from passlens._execution import input_specs
from passlens._recording.findings import Finding, finding, source_in, source_of, users_line


class Wish(NamedTuple):
    """A dimension that was marked `Dim.AUTO`."""

    input: int  # among the user's inputs
    dimension: int


class Fixing(NamedTuple):
    """The moment at which PyTorch replaced a symbol by a number."""

    origin: str  # such as "L['x'].size()[1]"
    size: int
    source: str | None


def wishes(model: Any, shapes: Any, program: ExportedProgram) -> list[Wish]:
    if not shapes or program.example_inputs is None:
        return []
    args, kwargs = program.example_inputs
    if hasattr(shapes, "dynamic_shapes"):  # a ShapesCollection
        shapes = shapes.dynamic_shapes(model, args, kwargs)
    combined: Any = dynamic_shapes._combine_args(model, args, kwargs)
    if not isinstance(shapes, dict):
        combined = type(shapes)(combined.values())
    positions = {id(leaf): n for n, leaf in reversed(list(enumerate(pytree.tree_leaves((args, kwargs)))))}
    found: list[Wish] = []

    def note(_: Any, value: Any, marks: Any) -> None:
        if isinstance(value, torch.Tensor) and marks and id(value) in positions:
            pairs = marks.items() if isinstance(marks, dict) else enumerate(marks)
            found.extend(Wish(positions[id(value)], dim) for dim, mark in pairs if _is_auto(mark))

    dynamic_shapes._tree_map_with_path(note, combined, shapes, tree_name="inputs")
    return found


def _is_auto(mark: Any) -> bool:
    return getattr(getattr(mark, "type", mark), "name", None) == "AUTO"


def note_fixings(environment: Any, fixings: dict[Any, Fixing]) -> None:
    """Called while a `ShapeEnv` changes, so that the model's line is on the stack."""
    for symbol, value in environment.replacements.items():
        if value.is_Integer and symbol not in fixings and (origins := environment.var_to_sources.get(symbol)):
            frames = []
            for frame, line in traceback.walk_stack(sys._getframe()):
                if frame.f_globals.get("__name__") == "passlens._recording.recorder":
                    if frame.f_code.co_name == "observe":
                        break
                else:
                    frames.append((frame.f_code.co_filename, line))
            traced = source_in(fx.traceback.get_current_meta().get("stack_trace"))
            name = origins[0].name() if callable(origins[0].name) else origins[0].name
            fixings[symbol] = Fixing(name, int(value), users_line(reversed(frames)) or traced)


def frozen_sizes(program: ExportedProgram, wanted: list[Wish], fixings: list[Fixing]) -> list[Finding]:
    """Takes the dimensions that it reports out of `wanted`."""
    inputs = [node for node, spec in input_specs(program).items() if spec.target is None]
    found = []
    for wish in list(wanted):
        value = inputs[wish.input].meta.get("val") if wish.input < len(inputs) else None
        if not isinstance(value, torch.Tensor) or wish.dimension >= value.dim():
            continue
        size: Any = value.shape[wish.dimension]
        if isinstance(size, torch.SymInt) and not size.node.expr.is_Integer:
            continue
        wanted.remove(wish)
        node, size = inputs[wish.input], int(str(size))
        message = (
            f"Dimension {wish.dimension} of the input {node.name} is marked Dim.AUTO, but was fixed to "
            f"{size}. The program accepts no other size."
        )
        ending = f"[{wish.dimension % value.dim()}]"
        source = next((f.source for f in fixings if f.size == size and f.origin.endswith(ending)), None)
        if size < 2:
            remedy = "Use an example whose size is at least 2 there, because export treats 0 and 1 as fixed."
        else:
            remedy = (
                "Rewrite the code that needs one size, such as a constant shape, a Python loop or an LSTM. "
                "Or pad the input to that size. With Dim.DYNAMIC, export stops instead of fixing the size."
            )
        node = next((n for n in program.graph.nodes if source and source_of(n) == source), node)
        found.append(finding("frozen-size", "warning", message, remedy, node=node.name, source=source))
    return found


def draft_guesses(program: ExportedProgram) -> list[Finding]:
    # The report's own table lacks the files that an earlier export has mentioned.
    files = {number: text for text, number in torch._logging.structured.INTERN_TABLE.items()}
    found = []
    for failure in getattr(getattr(program, "_report", None), "failures", ()):
        data, kind = failure.data, failure.failure_type.name
        source = users_line((files[frame["filename"]], frame["line"]) for frame in data.get("user_stack", ()))
        if kind == "DATA_DEPENDENT_ERROR":
            message = (
                f"This line depends on data. draft_export kept only the example's case, {data['result']}."
            )
            remedy = "Use torch.where or torch.cond, or state what always holds with torch._check."
        elif kind == "GUARD_ADDED":
            message = f"The model needs {data['expr']}, so draft_export narrowed the dynamic shapes."
            remedy = f"Change this line, or use dynamic_shapes={data['new_dynamic_shapes']}."
        else:
            message = f"The fake kernel of {data.get('op')} is missing or wrong, so draft_export made one up."
            remedy = "Register one with torch.library.register_fake."
        node = next((n.name for n in program.graph.nodes if source and source_of(n) == source), None)
        found.append(finding("draft-guess", "warning", message, remedy, node=node, source=source))
    return found
