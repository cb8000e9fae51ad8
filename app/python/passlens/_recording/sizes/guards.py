"""The lines of a model at which an export narrows a dynamic size, or fixes it to one number."""

import re
import traceback
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import fx
from torch._guards import TracingContext
from torch.export import ExportedProgram

from passlens._execution import user_inputs
from passlens._recording import traces
from passlens._recording.findings import Finding, finding
from passlens._recording.model.inputs import is_fixed
from passlens._recording.model.sites import is_library
from passlens._recording.model.user_model import UserModel
from passlens._recording.sizes.sweep import dynamic_dimensions

_MOST = 2000
_CONVERSIONS = ("__bool__", "__int__", "__index__", "__float__")


class Guard(NamedTuple):
    condition: Any  # a SymPy expression, such as Eq(s0, 6)
    sizes: dict[str, str]  # by symbol, such as "L['x'].size()[1]"
    frames: list[traces.Frame]

    def fixes(self) -> int | None:
        """The number that it makes a size equal to."""
        is_equation = type(self.condition).__name__ == "Equality" and len(self.sizes) == 1
        if is_equation and self.condition.lhs.is_Symbol and self.condition.rhs.is_Integer:
            return int(self.condition.rhs)
        return None

    def is_decided_in_python(self) -> bool:
        """Whether the model's own code turned a size into a number or a truth value, and no operator did."""
        pairs = pairwise(self.frames)
        caller = next((outer for outer, inner in pairs if inner[2] in _CONVERSIONS), None)
        return caller is not None and not is_library(caller)

    def text(self) -> str:
        """Such as "x.shape[1] == 6"."""
        operator = getattr(self.condition, "rel_op", None)
        text = f"{self.condition.lhs} {operator} {self.condition.rhs}" if operator else str(self.condition)
        text = re.sub(r"(?:Python)?Mod\(([^(),]+), (\d+)\)", r"(\1) % \2", text)
        text = re.sub(r"\((\w+)\)", r"\1", text) if "%" in text else text
        text = re.sub(r"IntTrueDiv\(([^(),]+), ([^(),]+)\)", r"\1 / \2", text).replace("TruncToInt", "int")
        names = {symbol: _plain(source) for symbol, source in self.sizes.items()}
        return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def _plain(source: str) -> str:
    return re.sub(r"^L\['(\w+)'\]", r"\1", source).replace(".size()", ".shape")


def note_guard(environment: Any, condition: Any, guards: list[Guard]) -> None:
    """Called while a `ShapeEnv` adds a guard, so that the model's line is on the stack."""
    sources = {symbol: environment.var_to_sources.get(symbol) for symbol in condition.free_symbols}
    names = {str(symbol): each[0].name for symbol, each in sources.items() if each}
    if names and len(guards) < _MOST:
        # With strict=True, and in a graph that is traced again, the model's own code is not running.
        traced = traces.summarized(TracingContext.extract_stack())
        traced += traces.frames_in(_interpreted_trace())
        live = traces.live_frames()
        start = max(n for n, frame in enumerate(live) if frame[2] == "observe")
        sizes = {symbol: name() if callable(name) else name for symbol, name in names.items()}
        guards.append(Guard(condition, sizes, [*live[:start], *traced, *live[start:]]))


def _interpreted_trace() -> str | None:
    """That of the node which an `fx.Interpreter` is running."""
    frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "run_node")
    nodes = (frame.f_locals.get("n") for frame in frames)
    return next((traces.trace_of(node) for node in nodes if isinstance(node, fx.Node)), None)


def violated(guards: list[Guard], message: str) -> Guard | None:
    """The first guard that is most like the first constraint which the message of an export names."""
    complaints = (line for line in message.splitlines() if line.lstrip().startswith("- "))
    # A size that must differ from something is seldom the model's need. Operators ask that to choose strides.
    complaint = min(complaints, key=lambda line: "!=" in line, default=message)
    numbers = set(re.findall(r"(?<![\w\[])\d+(?![\w\]])", complaint))

    def likeness(guard: Guard) -> tuple[bool, ...]:
        own = set(re.findall(r"(?<!\w)\d+", str(guard.condition)))
        is_equation = type(guard.condition).__name__ == "Equality"
        return (
            "constant" in complaint and str(guard.fixes()) in numbers,
            "equal" in complaint and is_equation and len(guard.sizes) > 1,
            bool(own - {"0", "1"}) and own <= numbers,
            bool((own - {"0", "1"}) & numbers),
            "Mod" in str(guard.condition) and is_equation,
            any(source in complaint for source in guard.sizes.values()),
            is_equation,
        )

    best = max(guards, key=likeness, default=None)
    return best if best and any(likeness(best)[:-1]) else None


def broken_assumption(model: UserModel, inputs: list[Any]) -> Guard | None:
    """The first decision of the model's Python code that these inputs would turn the other way."""
    dimensions = dynamic_dimensions(model.first) if model.first and not model.is_reexported else []
    values = {d.symbol: (inputs[d.input].shape[d.axis] - d.offset) // d.factor for d in dimensions}
    own = (guard for guard in model.guards if guard.is_decided_in_python())
    return next((guard for guard in own if str(guard.condition.subs(values)) == "False"), None)


def frozen_sizes(program: ExportedProgram, model: UserModel) -> list[Finding]:
    """Each is reported once.

    Only `Dim.AUTO` can be fixed by the export itself, but any size by a later pass.
    """
    inputs, guards, found = user_inputs(program), model.guards, []
    for number, dimension, is_auto, _, maximum in model.declared:
        value = inputs[number].meta.get("val") if number < len(inputs) else None
        if (number, dimension) in model.frozen or not isinstance(value, torch.Tensor):
            continue
        if dimension >= value.dim():
            continue
        about = [g for g in guards if any(name.endswith(f"[{dimension}]") for name in g.sizes.values())]
        if not is_fixed(dynamic := value.shape[dimension]):
            if maximum and (
                narrowed := _narrowed(program, inputs[number], dimension, dynamic, maximum, about)
            ):
                model.frozen.add((number, dimension))
                found.append(narrowed)
            continue
        model.frozen.add((number, dimension))
        node, size = inputs[number], int(str(value.shape[dimension]))
        message = (
            f"Dimension {dimension} of the input {node.name} is "
            f"{'marked Dim.AUTO' if is_auto else 'dynamic'}, but was fixed to {size}. The program accepts "
            "no other size."
        )
        if not is_auto:
            remedy = "A pass or an edit after the export needs that size here. Look at this line's steps."
        elif size < 2:
            remedy = "Use an example whose size is at least 2 there, because export treats 0 and 1 as fixed."
        else:
            remedy = (
                "Rewrite the code that needs one size, such as a constant shape, a Python loop or an LSTM. "
                "Or pad the input to that size. With Dim.DYNAMIC, export stops instead of fixing the size."
            )
        equations = (g for g in reversed(about) if type(g.condition).__name__ == "Equality")
        guard = next((g for g in (*about, *guards) if g.fixes() == size), None) or next(equations, None)
        frames = guard.frames if guard and size >= 2 else []
        node = next(iter(traces.nodes_at(program.graph, frames)), node)
        found.append(
            finding("frozen-size", "warning", message, remedy, node=node.name, trace=traces.spelled(frames))
        )
    return found


def _narrowed(
    program: ExportedProgram, node: fx.Node, dimension: int, size: Any, maximum: int, guards: list[Guard]
) -> Finding | None:
    highest = size.node.shape_env.bound_sympy(size.node.expr).upper
    if highest >= maximum:
        return None
    limits = (g for g in guards if getattr(g.condition, "rel_op", None) in ("<", "<=", ">", ">="))
    near = {str(highest), str(highest + 1)}
    guard = next((g for g in limits if near & set(re.findall(r"(?<!\w)\d+", str(g.condition)))), None)
    message = (
        f"Dimension {dimension} of the input {node.name} was declared with max={maximum}, but the export "
        f"narrowed it to at most {highest}. The program accepts nothing larger."
    )
    remedy = f"Change this line so that it does the same for each size, or declare max={highest}."
    frames = guard.frames if guard else []
    node = next(iter(traces.nodes_at(program.graph, frames)), node)
    return finding("frozen-size", "warning", message, remedy, node=node.name, trace=traces.spelled(frames))
