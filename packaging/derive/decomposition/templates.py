"""Lowers sample calls to ExecuTorch's edge dialect, and writes down what each became.

A template is nodes and then results, as in `aten.sigmoid.default($0self) aten.mul.Tensor($0self,0) > 1`.
A reference is the number of an earlier node, or `$` and an argument's key. After the results, `-$KEY` names
a tensor of which only the shape or the dtype matters. An operator that yields a list has one result, which
stands for every item, and a `*` marks the nodes that are made anew for each. A `!` marks a cast that asks
for a memory format.
"""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import torch
from executorch.exir import EdgeCompileConfig, to_edge
from torch._ops import OpOverload
from torch._subclasses import FakeTensorMode
from torch.fx import Node
from torch.utils._pytree import tree_leaves, tree_map_only

from .calls import Call

TABLES = Path(__file__).parents[3] / "resources/tables"


def taken_by(table: Path) -> set[str]:
    rows = (line.split("\t") for line in table.read_text().splitlines()[1:])
    return {name for name, facts in rows if "taken" in facts or "rewritten" in facts}


# Every backend takes these, so it matters only whether there is one between two other operators.
PLAIN = set.intersection(*map(taken_by, TABLES.glob("*-*.tsv"))) - {"getitem"}
COPIES = {"aten.clone.default", "aten._to_copy.default!"}  # which some backends remove


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def own_copy(tensor: torch.Tensor) -> torch.Tensor:
    """With the same strides, and no memory in common with another input."""
    storage = tensor.untyped_storage().clone()
    copy = torch.empty(0, dtype=tensor.dtype).set_(
        storage, tensor.storage_offset(), tensor.shape, tensor.stride()
    )

    return copy.requires_grad_(tensor.requires_grad)


class Batch(torch.nn.Module):
    """Many calls side by side, since each export has a large fixed cost."""

    def __init__(self, calls: list[Call]) -> None:
        super().__init__()
        self.calls = calls

    def forward(self, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
        unused, results = iter(inputs), []
        for call in self.calls:
            args, kwargs = tree_map_only(torch.Tensor, lambda _: next(unused), (call.args, call.kwargs))
            results += tensors_in(call.operator(*args, **kwargs))
        return results


def is_risky(call: Call) -> bool:
    """Whether it needs the data. Such a call may well fail to export, which would spoil its batch."""
    mode = FakeTensorMode()
    args, kwargs = tree_map_only(
        torch.Tensor, lambda x: mode.from_tensor(own_copy(x)), (call.args, call.kwargs)
    )
    try:
        with mode:
            call.operator(*args, **kwargs)
    except Exception:
        return True
    return False


def lowered(calls: list[Call], kept_whole: list[OpOverload]) -> list[str | None]:
    """The template of each call, or None where PyTorch cannot export it."""
    inputs = [own_copy(tensor) for call in calls for tensor in tensors_in((call.args, call.kwargs))]
    # A copy, since to_edge doubles the list that it is given.
    config = EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=True, preserve_ops=[*kept_whole])
    try:
        program = to_edge(
            torch.export.export(Batch(calls), (inputs,)), compile_config=config
        ).exported_program()
    except Exception:
        half = len(calls) // 2
        return lowered(calls[:half], kept_whole) + lowered(calls[half:], kept_whole) if half else [None]

    by_name = {node.name: node for node in program.graph.nodes}
    order = {node: index for index, node in enumerate(program.graph.nodes)}
    placeholders = (by_name[name] for name in program.graph_signature.user_inputs)
    outputs = (by_name[name] for name in program.graph_signature.user_outputs)
    templates: list[str | None] = []
    for call in calls:
        keys = {declared.name: key for key, declared, _ in call.arguments()}
        given = [
            *zip(keys.values(), call.args, strict=False),
            *((keys[k], v) for k, v in call.kwargs.items()),
        ]
        names = {next(placeholders): f"${key}" for key, value in given for _ in tensors_in(value)}
        results = [next(outputs) for _ in tensors_in(call.result)]
        templates.append(spelled(names, results, isinstance(call.result, list), order))
    return templates


def ancestors(roots: list[Node]) -> set[Node]:
    found, pending = set(), list(roots)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += node.all_input_nodes
    return found


def spelled(arguments: dict[Node, str], results: list[Node], is_list: bool, order: dict[Node, int]) -> str:
    assertions = [node for node in order if not node.users and node.op == "call_function"]
    assertions = [node for node in assertions if not ancestors([node]).isdisjoint(arguments)]
    read = ancestors(results + assertions)
    shared = ancestors(results[1:2]) if is_list else read
    results = results[:1] if is_list else results
    names, words = dict(arguments), []
    for node in sorted(ancestors(results + assertions), key=order.__getitem__):
        if node.op == "call_function":
            target = str(node.target) if isinstance(node.target, OpOverload) else node.target.__name__
            target = f"operator.{target}" if "." not in target and target != "getitem" else target
            mark = "!" * (target == "aten._to_copy.default" and "memory_format" in node.kwargs)
            inputs = dict.fromkeys(names[each] for each in node.all_input_nodes if each in names)
            names[node] = str(len(words))
            words.append(f"{'*' * (node not in shared)}{target}{mark}({','.join(inputs)})")
    unread = set(arguments.values()) - {name for node, name in arguments.items() if node in read}
    return " ".join(
        [*words, ">", *(names.get(each, "$") for each in results), *(f"-{n}" for n in sorted(unread))]
    )


def behaviour(template: str) -> Hashable:
    """The template less what no partitioner minds: which plain operators there are, and how many."""
    body, _, results = template.partition(">")
    sources: list[
        dict[Hashable, int]
    ] = []  # by node: what feeds it, through nothing (0), copies (1) or more (2)
    steps: list[Hashable] = []

    def merged(references: list[str], least: int = 0) -> dict[Hashable, int]:
        found: dict[Hashable, int] = {"": least} if least == 2 else {}
        for reference in references:
            for source, depth in (sources[int(reference)] if reference.isdigit() else {reference: 0}).items():
                found[source] = max(found.get(source, 0), depth, least)
        return found

    for word in body.split():
        target, _, inputs = word.lstrip("*").rstrip(")").partition("(")
        references = list(filter(None, inputs.split(",")))
        if target in PLAIN | COPIES:
            sources.append(merged(references, 1 + (target not in COPIES)))
        else:
            steps.append((target, frozenset(merged(references).items())))
            sources.append({len(steps): 0})
    return tuple(steps), tuple(frozenset(merged([each]).items()) for each in results.split())
