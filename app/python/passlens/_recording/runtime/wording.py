"""Reads the runtime's messages, and words the findings about a run."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from torch import fx
from torch.export import ExportedProgram

from passlens._execution import delegate_of, is_fused, operator_name
from passlens._recording.findings import Finding, finding
from passlens._recording.spelling import node_type
from passlens._recording.traces import trace_of

_FEW = 8  # nodes. More than these do not point anywhere.
_PRODUCTS = ("aten.convolution.default", "aten.linear.default", "aten.addmm.default", "aten.mm.default")
_REPRO = "To cut out a repro for a bug report, save the export and run `python -m passlens"


class Culprits(NamedTuple):
    """The fewest nodes that were found to show a fault."""

    nodes: list[fx.Node]
    backend: str | None = None  # set if the nodes are inside a delegate

    def are_few(self) -> bool:
        return 0 < len(self.nodes) <= _FEW

    def chief(self) -> fx.Node:
        """The last node, but for one that the backend fuses into the node before, or that has no line."""
        return max(reversed(self.nodes), key=lambda node: (not is_fused(node), bool(trace_of(node))))

    def operators_to_keep_out(self) -> list[list[str]]:
        """The choices that may end the fault, from the cheapest on the CPU to all operators together."""
        found = dict.fromkeys(map(operator_name, [self.chief(), *reversed(self.nodes)]))
        names = sorted((name for name in found if name.startswith("aten.")), key=_PRODUCTS.__contains__)
        # A linear that is refused decomposes into these.
        together = names + ["aten.addmm.default", "aten.mm.default"] * ("aten.linear.default" in names)
        return [[name] for name in names[:3]] + [together] * (len(together) > 1)

    def where(self) -> str:
        """Such as " at aten.sin.default of c64[4]". Empty if nothing is known."""
        inside = f" inside {self.backend}" if self.backend else ""
        if not self.are_few():
            return inside
        last = self.chief()
        others = [node for node in self.nodes if node is not last]
        types = " and ".join(filter(None, map(node_type, last.all_input_nodes[:2])))
        text = f" at {operator_name(last)}{types and f' of {types}'}{inside}"
        return text + (f", but only together with {', '.join(map(operator_name, others))}" if others else "")

    def finding(
        self, rule: str, message: str, origin_of: Callable[[fx.Node], str | None], remedy: str | None = None
    ) -> Finding:
        if not self.are_few():
            return finding(rule, "error", message, remedy or f"{_REPRO} reduce` on it.")
        change = (
            f"keep it out of {self.backend}" if self.backend else "give it another dtype or memory layout"
        )
        advice = f"Write this operator another way, or {change}."
        if origins := " ".join(dict.fromkeys(filter(None, map(origin_of, self.nodes)))):
            advice += f" {_REPRO} extract MODEL.pt2 {origins} -o repro.pt2`."
        node = self.chief()
        return finding(rule, "error", message, remedy or advice, origin=origin_of(node), trace=trace_of(node))


def kind_of(error: str) -> str:
    """Is equal for the same fault in a program and in a part of it."""
    return re.sub(r"\d+", "", " ".join(error.splitlines()[-1 if "process died" in error else -2 :]))


def named_node(error: str, built: Any, method: str, lowered: ExportedProgram) -> fx.Node | None:
    """The node of `lowered` whose instruction or operator the runtime names."""
    calls = [node for node in lowered.graph.nodes if operator_name(node) not in ("", "getitem")]
    if match := re.search(r"CALL_DELEGATE execute failed at instruction (\d+)", error):
        plan = next(plan for plan in built.executorch_program.execution_plan if plan.name == method)
        kinds = [type(each.instr_args).__name__ for each in plan.chains[0].instructions]
        delegates = [node for node in calls if delegate_of(node) is not None]
        is_flat = kinds.count("DelegateCall") == len(delegates)  # none is inside a branch or a loop
        return delegates[kinds[: int(match[1])].count("DelegateCall")] if is_flat else None
    if match := re.search(
        r"(?:instruction \d+:(\d+) in operator|Missing operator: \[\d+\]) (\w+)::(\w+)", error
    ):
        handle = built.debug_handle_map[method].get(int(match[1])) if match[1] else None
        calls = [node for node in calls if operator_name(node).startswith(f"{match[2]}.{match[3]}.")]
        calls = [node for node in calls if handle in (None, node.meta.get("debug_handle"))]
        return calls[0] if calls else None
    return None
