"""Stack traces, spelled as `node.meta["stack_trace"]` is. The reader picks the user's line from them."""

import linecache
import re
import sys
import traceback
from collections.abc import Iterable

from torch import fx

Frame = tuple[str, int, str]  # file, line and function. Lists of these have the outermost first.

_FRAME = re.compile(r'File "([^"]+)", line (\d+)(?:, in (\S+))?')


def spelled(frames: Iterable[Frame]) -> str:
    return "".join(
        f'  File "{file}", line {line}, in {function}\n    {linecache.getline(file, line).strip()}\n'
        for file, line, function in frames
    )


def frames_in(trace: str | None) -> list[Frame]:
    return [(file, int(line), function) for file, line, function in _FRAME.findall(trace or "")]


def trace_of(node: fx.Node) -> str | None:
    return node.meta.get("stack_trace") or None


def live_frames() -> list[Frame]:
    stack = traceback.walk_stack(sys._getframe(1))
    return [(frame.f_code.co_filename, line or 0, frame.f_code.co_name) for frame, line in stack][::-1]


def summarized(stack: Iterable[traceback.FrameSummary] | None) -> list[Frame]:
    return [(frame.filename, frame.lineno or 0, frame.name) for frame in stack or ()]


def nodes_at(graph: fx.Graph, frames: list[Frame]) -> list[fx.Node]:
    """The calls that were traced at the deepest line of `frames` that has any."""
    depths = {frame[:2]: depth for depth, frame in enumerate(frames)}
    found: dict[int, list[fx.Node]] = {}
    for node in graph.nodes:
        own = [frame[:2] for frame in frames_in(trace_of(node))]
        if node.op.startswith("call_") and own and all(frame in depths for frame in own):
            found.setdefault(depths[own[-1]], []).append(node)
    return found[max(found)] if found else []
