"""What a stage says about an exception: its text, and the node and the source line that it is about."""

import re
import traceback
from collections.abc import Iterator
from types import FrameType

from torch import fx

from passlens._execution import operator_name
from passlens._recording.findings import source_of, users_line
from passlens._recording.origins import Origins


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Pass managers wrap the exception of a pass in one of their own."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def failure(error: BaseException) -> dict[str, str]:
    return {
        "message": f"{type(error).__name__}: {error}",
        "traceback": "".join(traceback.format_exception(error)),
    }


def place_in_pass(error: BaseException, graph: fx.Graph, origins: Origins) -> dict[str, str]:
    """Takes the node that the pass was working on, unless the message is about another."""
    text = " ".join(str(cause) for cause in causes(error))
    named = _named(text, graph)
    for visited in _visited(error):
        same = _counterparts(visited, graph, origins)
        if same and (not named or _mentions(text, visited) or not set(same).isdisjoint(named)):
            return _place(same[0].name, source_of(same[0]) or source_of(visited))
        if not same and (not named or _mentions(text, visited)) and source_of(visited):
            return _place(None, source_of(visited))
    return _place(named[0].name, source_of(named[0])) if named else {}


def place_in_export(error: BaseException, dynamos: fx.Graph | None) -> tuple[fx.Graph | None, dict[str, str]]:
    """The graph as far as it was traced, and the line of the model at which the tracing stopped."""
    stack = [(frame.filename, frame.lineno) for frame in getattr(error, "real_stack", None) or ()]
    frames = [(frame.f_code.co_filename, line) for frame, line in _frames(error)]
    # Dynamo does not execute the model, so with strict=True the model's frames are only in `real_stack`.
    source = users_line(frames) or users_line(stack)
    tracers = (frame.f_locals.get("self") for frame, _ in _frames(error))
    graphs = [getattr(tracer, "graph", None) for tracer in tracers if isinstance(tracer, fx.Tracer)]
    traced = max(filter(None, graphs), key=lambda graph: len(graph.nodes), default=dynamos)
    if traced is None:
        return None, _place(None, source)
    partial = fx.Graph()
    partial.graph_copy(traced, {})
    calls = [node for node in partial.nodes if node.op.startswith("call_")]
    partial.output(tuple(calls[-1:]))
    return partial, _place(calls[-1].name if calls and source_of(calls[-1]) == source else None, source)


def _place(node: str | None, source: str | None) -> dict[str, str]:
    return {key: value for key, value in (("node", node), ("source", source)) if value}


def _frames(error: BaseException) -> list[tuple[FrameType, int]]:
    return [frame for cause in causes(error) for frame in traceback.walk_tb(cause.__traceback__)]


def _visited(error: BaseException) -> Iterator[fx.Node]:
    """The nodes in the usual variables, from the innermost frame out. A finished loop leaves the output."""
    for frame, _ in reversed(_frames(error)):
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
