"""Runs a converted model whose weights are not folded yet, with any of its tensors left in float."""

import copy
from collections.abc import Collection
from typing import Any

import torch
from torch import fx

from passlens._execution import cloned, operator_name
from passlens._judge import power, relative_noise
from passlens._recording.model.training import drops_values
from passlens._recording.quantization.choices import as_in_float, is_choice
from passlens._recording.quantization.layers import readers


class Simulation(fx.Interpreter):
    """Keeps every value of the run in float and of the run with everything quantized.

    Another run starts from the nearer of these two, and computes only what its differences reach.
    Each run takes the indices that `topk` and its like chose in float.
    """

    def __init__(self, module: fx.GraphModule, inputs: list[Any], tensors: Collection[fx.Node]) -> None:
        super().__init__(module)
        self._inputs, self._tensors = inputs, frozenset(tensors)
        self._nodes = [node for node in module.graph.nodes if node.op != "output"]
        self._written = {node for node in self._nodes if _writes_first_argument(node)}
        # Through a view or a buffer, a write reaches values that the graph's edges do not show.
        self._has_effects = not all(_is_private(node.all_input_nodes[0]) for node in self._written)
        self.choices = set(filter(is_choice, self._nodes))
        self.exact = self._evaluate(frozenset(), None)
        self.quantized = self._evaluate(self._tensors, None)
        self.results = self._float_outputs(list(module.graph.nodes)[-1])
        self.powers = [power(self.exact[node]) for node in self.results]
        self._known = {frozenset(): [0.0] * len(self.results), self._tensors: self._noises(self.quantized)}

    def outputs(self) -> tuple[list[Any], list[Any]]:
        """In float, and with everything quantized."""
        return [self.exact[node] for node in self.results], [self.quantized[node] for node in self.results]

    def bytes(self) -> int:
        values = (value for node, value in self.quantized.items() if node.op != "get_attr")
        return 2 * sum(value.nbytes for value in values if isinstance(value, torch.Tensor))

    def noises(self, quantized: Collection[fx.Node]) -> list[float]:
        """Of each output, when only these tensors are quantized."""
        chosen = frozenset(quantized)
        if chosen not in self._known:
            is_near_float = 2 * len(chosen) < len(self._tensors)
            start = (frozenset(), self.exact) if is_near_float else (self._tensors, self.quantized)
            self._known[chosen] = self._noises(self._evaluate(chosen, None if self._has_effects else start))
        return self._known[chosen]

    def rounding_of(self, tensor: fx.Node) -> tuple[torch.Tensor, torch.Tensor]:
        """A tensor of the run in float, and what its own quantization makes of it."""
        reader = readers(tensor)[0]
        self.env = {node: self.exact[node] for node in (*tensor.all_input_nodes, *reader.all_input_nodes)}
        self.env[tensor] = self.run_node(tensor)
        return self.exact[tensor.all_input_nodes[0]].detach().float(), self.run_node(reader).float()

    def _noises(self, values: dict[fx.Node, Any]) -> list[float]:
        return [relative_noise(self.exact[node], values[node]) for node in self.results]

    def _float_outputs(self, output: fx.Node) -> list[fx.Node]:
        """For a class index or a mask, the scores that it is computed from."""
        found, pending, seen = [], list(output.all_input_nodes), set()
        while pending:
            if (node := pending.pop(0)) not in seen:
                seen.add(node)
                if isinstance(value := self.exact[node], torch.Tensor) and value.is_floating_point():
                    found.append(node)
                else:
                    pending += node.all_input_nodes
        return found

    def _evaluate(
        self, quantized: frozenset[fx.Node], start: tuple[frozenset[fx.Node], dict[fx.Node, Any]] | None
    ) -> dict[fx.Node, Any]:
        torch.default_generator.manual_seed(0)
        skipped = self._tensors - quantized
        bypasses = {reader: tensor.all_input_nodes[0] for tensor in skipped for reader in readers(tensor)}
        self.env = values = dict(start[1]) if start else {}
        self.args_iter = iter(cloned(self._inputs))
        changed = (
            {reader for tensor in quantized ^ start[0] for reader in (tensor, *readers(tensor))}
            if start
            else None
        )
        for node in self._nodes:
            if changed is not None:
                if node not in changed and changed.isdisjoint(node.all_input_nodes):
                    continue
                changed.add(node)
            if node in bypasses:
                values[node] = values[bypasses[node]]
            elif node in skipped and len(readers(node)) == len(node.users):
                values[node] = None
            else:
                values[node] = self._value_of(node)
            if quantized and node in self.choices:
                scores = node.all_input_nodes[0]
                values[node] = as_in_float(*((run[scores], run[node]) for run in (self.exact, values)))
        return values

    def _value_of(self, node: fx.Node) -> Any:
        if node.op == "call_module" and node.name.startswith("_guards_fn"):
            return None
        if drops_values(node):  # a script moves the model to eval mode only after the conversion
            return cloned(self.env[node.all_input_nodes[0]])
        if node in self._written and not self._has_effects:
            kept = self.env[source := node.all_input_nodes[0]]
            self.env[source] = cloned(kept)
            value = self.run_node(node)
            self.env[source] = kept
            return value
        return self.run_node(node)

    def fetch_attr(self, target: str) -> Any:
        value = super().fetch_attr(target)
        if isinstance(value, torch.nn.Module):
            return copy.deepcopy(value)
        return cloned(value) if self._has_effects else value


def _writes_first_argument(node: fx.Node) -> bool:
    is_training = "batch_norm" in operator_name(node) and node.args[5:6] == (True,)
    return bool(node.all_input_nodes) and (
        is_training or getattr(getattr(node.target, "_schema", None), "is_mutable", False)
    )


def _is_private(node: fx.Node) -> bool:
    """Whether only one node can see this tensor, as with the input of `relu_`."""
    schema = getattr(node.target, "_schema", None)
    if schema is None or len(node.users) > 1:
        return False
    is_view = any(result.alias_info for result in schema.returns)
    return not is_view or _is_private(node.all_input_nodes[0])
