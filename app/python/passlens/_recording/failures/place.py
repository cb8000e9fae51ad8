"""What a stage says about an exception: its text, and the node and the trace that it is about."""

import re
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from torch import fx

from passlens._execution import operator_name
from passlens._recording import traces
from passlens._recording.origins import Origins
from passlens._recording.quantization.omissions import is_observer
from passlens._recording.sizes.guards import Guard, violated
from passlens._recording.traces import trace_of


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Pass managers wrap the exception of a pass in one of their own."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def failure(error: BaseException) -> dict[str, Any]:
    """Until a node is known, the trace is the exception's own. It starts in the user's script."""
    written = [(each.f_code, line) for each, line in frames_of(error) if not _is_generated(each)]
    frames = [(code.co_filename, line, code.co_name) for code, line in written]
    # Dynamo does not execute the model, so with strict=True the model's frames are only in `real_stack`.
    frames += traces.summarized(getattr(error, "real_stack", None))
    return {
        "message": f"{type(error).__name__}: {error}",
        "traceback": "".join(traceback.format_exception(error)),
        "trace": traces.spelled([*traces.live_frames(), *frames]),
    }


def place_in_pass(
    error: BaseException, graph: fx.Graph, origins: Origins, record: dict[str, Any]
) -> fx.Node | None:
    """Takes the node that the pass was working on, unless the message is about another.

    Enters the node in `record`, and returns it if it has a line.
    """
    text = " ".join(str(cause) for cause in causes(error))
    named = _named(text, graph)
    found: list[fx.Node] = named[:1]
    for visited in _visited(error):
        same = _counterparts(visited, graph, origins)
        is_meant = not named or _mentions(text, visited) or not set(same).isdisjoint(named)
        if is_meant and (same or trace_of(visited)):
            found = [*same[:1], visited]
            break
    if found and found[0].graph is graph:
        record["node"] = found[0].name
    if node := next((each for each in found if trace_of(each)), None):
        record["trace"] = trace_of(node)
    return node


def place_in_export(
    error: BaseException, dynamos: fx.Graph | None, guards: list[Guard], record: dict[str, Any]
) -> fx.Graph | None:
    """Returns the graph as far as it was traced, and enters the line at fault in `record`."""
    text = str(error)
    is_solving = any("produce_guards" in frame.f_code.co_name for frame, _ in frames_of(error))
    is_about_sizes = is_solving or re.search("Constraints violated|conflict|user-specified", text)
    guard = violated(guards, text) if is_about_sizes else None
    if guard is not None:
        record["trace"] = traces.spelled(guard.frames)
        record["summary"] = f"This line needs {guard.text()}, but dynamic_shapes allows other sizes."
        record["remedy"] = (
            "Change this line so that it works for each size, or declare only such sizes in the Dim."
        )
    elif any(is_observer(frame.f_locals.get("self")) for frame, _ in frames_of(error)):
        record["trace"] = traces.spelled(traces.live_frames())
        record["summary"] = "The model still holds the observers of its calibration."
        record["remedy"] = "Export the result of convert_pt2e, and not that of prepare_pt2e."
    tracers = (frame.f_locals.get("self") for frame, _ in frames_of(error))
    graphs = [getattr(tracer, "graph", None) for tracer in tracers if isinstance(tracer, fx.Tracer)]
    modules = (frame.f_locals.get("gm") for frame, _ in frames_of(error))  # if the tracing itself ended
    graphs += [module.graph for module in modules if isinstance(module, fx.GraphModule)]
    traced = max(filter(None, graphs), key=lambda graph: len(graph.nodes), default=dynamos)
    if traced is None:
        return None
    partial = fx.Graph()
    partial.graph_copy(traced, {})
    calls = [node for node in partial.nodes if node.op.startswith("call_")]
    partial.output(tuple(calls[-1:]))
    there = traces.nodes_at(partial, traces.frames_in(record["trace"]))
    if there and (guard or there[-1] is calls[-1]):
        record["node"] = there[-1].name
    return partial


def frames_of(error: BaseException) -> list[tuple[FrameType, int]]:
    return [frame for cause in causes(error) for frame in traceback.walk_tb(cause.__traceback__)]


def _is_generated(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<") and frame.f_globals.get("__name__") != "__main__"


def _visited(error: BaseException) -> Iterator[fx.Node]:
    """The nodes in the usual variables, from the innermost frame out. A finished loop leaves the output."""
    for frame, _ in reversed(frames_of(error)):
        for value in (frame.f_locals.get(name) for name in ("node", "n")):
            if isinstance(value, fx.Node) and value.op != "output":
                yield value


def _counterparts(node: fx.Node, graph: fx.Graph, origins: Origins) -> list[fx.Node]:
    """The pass may work on a copy, or on a graph that no stage holds."""
    if node.graph is graph and node in graph.nodes:
        return [node]
    origin = origins.of(node)
    kin = [other for other in graph.nodes if origin and origins.of(other) == origin]
    return sorted(
        kin, key=lambda other: (operator_name(other) != operator_name(node), other.name != node.name)
    )


def _named(text: str, graph: fx.Graph) -> list[fx.Node]:
    """The nodes that a message names, or else the nodes of the operator that it names first."""
    calls = [node for node in graph.nodes if operator_name(node) not in ("", "getitem")]
    words = set(re.findall(r"(?<![\w.:])\w+(?![\w.]\w)", text))
    by_name = [node for node in calls if node.name in words and re.match(r"aten_|\w+_\d+$", node.name)]
    places = {node: match.start() for node in calls if (match := _mentions(text, node))}
    return by_name or [node for node, place in places.items() if place == min(places.values())]


def _mentions(text: str, node: fx.Node) -> re.Match[str] | None:
    """As `aten.sin.default`, `aten::sin.out` or `aten.sin`."""
    parts = operator_name(node).split(".")
    return re.search(rf"\b{re.escape(parts[0])}(\.|::){re.escape(parts[1])}\b", text) if parts[1:] else None
