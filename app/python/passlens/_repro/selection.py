"""Which nodes of a program stand on their own, and which only come along with others.

A *layer* is a call that computes tensors. Sizes, `getitem`, the transposing of a weight, and quantizing and
dequantizing come with the layers next to them, because a backend treats them as part of those layers.
"""

from collections.abc import Iterable

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.utils import _pytree as pytree

from passlens._execution import dequantizes, input_specs, operator_name, quantizes

_TRANSPOSES = {f"aten.{name}{copy}" for name in ("t", "permute", "transpose") for copy in ("", "_copy")}


def layers_of(program: ExportedProgram) -> list[fx.Node]:
    weights = _weight_nodes(program)
    return [
        node
        for node in program.graph.nodes
        if (name := operator_name(node)) not in ("", "getitem")
        and not (node in weights or quantizes(name) or dequantizes(name) or "choose_qparams" in name)
        and any(isinstance(leaf, torch.Tensor) for leaf in pytree.tree_leaves(node.meta.get("val")))
    ]


def completed(program: ExportedProgram, nodes: Iterable[fx.Node], *, sizes: bool) -> set[fx.Node]:
    """Adds the nodes that come along, and with `sizes` those that compute numbers from tensors."""
    weights = _weight_nodes(program)
    chosen, pending = set(), list(nodes)
    while pending:
        if (node := pending.pop()) in chosen:
            continue
        chosen.add(node)
        name = operator_name(node)
        for source in node.all_input_nodes:
            feeder = operator_name(source)
            is_number = bool(feeder) and is_scalar(source)
            # Dynamic quantization computes its scale from the values, so the whole chain is needed.
            is_dynamic = (quantizes(name) or dequantizes(name)) and (
                source is not node.args[0]
                or (quantizes(feeder) and not weights >= {*node.all_input_nodes[1:]})
            )
            is_needed = (
                source in weights or source.op == "get_attr" or name == "getitem" or dequantizes(feeder)
            )
            if is_needed or (is_number and sizes) or (is_dynamic and feeder):
                pending.append(source)
        if name and node not in weights and not dequantizes(name):
            results = [user for user in node.users if operator_name(user) == "getitem"]
            pending += [user for user in results if user.users] or results[:1]
            pending += [user for user in node.users if _quantizes_statically(user, weights)]
    return chosen


def is_scalar(node: fx.Node) -> bool:
    return node.op != "get_attr" and not isinstance(node.meta.get("val"), (torch.Tensor, list, tuple))


def _quantizes_statically(node: fx.Node, weights: set[fx.Node]) -> bool:
    return quantizes(operator_name(node)) and weights >= {*node.all_input_nodes[1:]}


def _weight_nodes(program: ExportedProgram) -> set[fx.Node]:
    """The weights, also once they are dequantized or transposed."""
    found = {node for node, spec in input_specs(program).items() if spec.kind != InputKind.USER_INPUT}
    for node in program.graph.nodes:
        name = operator_name(node)
        prepares = quantizes(name) or dequantizes(name) or name.rpartition(".")[0] in _TRANSPOSES
        if prepares and found.issuperset(node.all_input_nodes):
            found.add(node)
    return found
