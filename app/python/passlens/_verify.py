"""Compares what two programs compute on the first one's example inputs."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx
from torch.export import ExportedProgram
from torch.utils._pytree import tree_leaves

from passlens._execution import cloned
from passlens._gnn.unpadded import Unpadded
from passlens._loading import BadInput, load
from passlens._recording.subjects import signature_of

TOLERANCE = 1e-4  # absolute, and relative to the value before


class Comparison(NamedTuple):
    agrees: bool
    text: str


def compare_files(before_path: Path, after_path: Path) -> list[Comparison]:
    """One comparison for each output. Raises BadInput where there is nothing to compare."""
    return compare(before_path, load(before_path), after_path, load(after_path))


def compare(
    before_path: Path, before: ExportedProgram, after_path: Path, after: ExportedProgram
) -> list[Comparison]:
    if not before.example_inputs:
        raise BadInput(f"{before_path}: holds no example inputs")
    inputs = tree_leaves(before.example_inputs)
    wanted, got = _run(before_path, before, inputs), _run(after_path, after, inputs)
    if len(wanted) != len(got):
        raise BadInput(f"{after_path}: has {len(got)} outputs, where {before_path} has {len(wanted)}")
    return [_compare(a, b) for a, b in zip(wanted, got, strict=True)]


def _run(path: Path, program: ExportedProgram, inputs: list[Any]) -> list[Any]:
    count = len(program.graph_signature.user_inputs)
    if len(inputs) != count:
        raise BadInput(f"{path}: takes {count} inputs, and the example has {len(inputs)}")
    graphs = (each.graph for each in program.graph_module.modules() if isinstance(each, fx.GraphModule))
    opaque = any(str(node.target).startswith("passlens.") for graph in graphs for node in graph.nodes)
    signature = signature_of(program.graph, [program])
    try:
        arguments = signature.arguments(program.graph, cloned(inputs))
        interpreter = (Unpadded if opaque else fx.Interpreter)(program.graph_module)
        interpreter.extra_traceback = False
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            results = interpreter.run(*arguments, enable_io_processing=False)
    except Exception as error:  # whatever an operator raises
        raise BadInput(f"{path}: fails on the example inputs: {type(error).__name__}: {error}") from error
    return signature.user_outputs(list(results))


def _without_filler(tensor: Tensor, axis: int) -> Tensor:
    slots = tensor.movedim(axis, 0)
    used = slots != (0 if tensor.is_floating_point() or tensor.dtype == torch.bool else -1)
    return slots[used.flatten(1).any(1) if used.dim() > 1 else used].movedim(0, axis)


def _compare(before: Any, after: Any) -> Comparison:
    if not isinstance(before, Tensor) or not isinstance(after, Tensor):
        same = type(before) is type(after) and before == after
        return Comparison(same, "the same" if same else f"{before!r} became {after!r}")
    notes = ""
    shapes = f"shape {list(before.shape)} became {list(after.shape)}"
    axes = [axis for axis, (a, b) in enumerate(zip(before.shape, after.shape, strict=False)) if a != b]
    if len(axes) == 1 and before.dim() == after.dim():
        before, after = _without_filler(before, axes[0]), _without_filler(after, axes[0])
        notes += ", padding aside"
    if before.shape != after.shape:
        return Comparison(False, shapes)
    if before.dtype != after.dtype:
        notes += f", and {before.dtype} became {after.dtype}"
    wide = torch.complex128 if before.is_complex() or after.is_complex() else torch.float64
    a, b = before.to(wide), after.to(wide)
    gaps = (a - b).abs().nan_to_num(math.inf, math.inf).masked_fill((a == b) | (a.isnan() & b.isnan()), 0)
    tolerance = TOLERANCE if before.is_floating_point() or before.is_complex() else 0
    agrees = before.dtype == after.dtype and torch.allclose(b, a, tolerance, tolerance, equal_nan=True)
    return Comparison(agrees, f"largest difference {float(gaps.max()) if gaps.numel() else 0:.3g}{notes}")
