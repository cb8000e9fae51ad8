"""Makes a program of some nodes of another.

The nodes are copied and not traced again, so they keep their names, operators and source lines, in the edge
dialect too. Sizes stay dynamic if the new inputs determine them all. Otherwise they become the example's.
"""

import copy
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import torch
from torch import fx
from torch._subclasses import FakeTensorMode
from torch.export import ExportedProgram, ModuleCallEntry, ModuleCallSignature
from torch.export import graph_signature as signatures
from torch.export.graph_signature import InputKind, InputSpec, OutputKind, OutputSpec, TensorArgument
from torch.fx.experimental.symbolic_shapes import ShapeEnv, free_symbols, free_unbacked_symbols
from torch.fx.passes.fake_tensor_prop import FakeTensorProp
from torch.utils import _pytree as pytree

from passlens._execution import Execution, cloned, input_specs, isolated, weights_of
from passlens._repro.selection import completed, is_scalar


def cut(
    program: ExportedProgram, nodes: list[fx.Node], inputs: list[Any], weights: dict[str, Any] | None = None
) -> ExportedProgram:
    """`inputs` are those of `program`, flat. `weights` replace those of the same name."""
    chosen = completed(program, nodes, sizes=True)
    is_static = not _determines_sizes(chosen, _entering(program, chosen))
    if is_static:
        chosen = completed(program, nodes, sizes=False)
    with isolated():
        values = values_reaching(program, chosen, inputs, weights)
        tidied = {node: v if node.op == "placeholder" else tidy(v) for node, v in values.items()}
        part = _Part(program, chosen, weights or {}, is_static=is_static)
        if any(tidied[node] is not value for node, value in values.items()):
            try:
                Execution(made := part.build(tidied))(made.example_inputs[0])
            except RuntimeError:  # a view that needs the strides as they were
                return part.build(values)
        return part.build(tidied)


def values_reaching(
    program: ExportedProgram, chosen: set[fx.Node], inputs: list[Any], weights: dict[str, Any] | None = None
) -> dict[fx.Node, Any]:
    """Each value is taken when it is first read, because a node may have changed it in place until then."""
    wanted, values = _entering(program, chosen), {}

    class Tapped(Execution):
        def run_node(self, n: fx.Node) -> Any:
            for source in n.all_input_nodes if n in chosen else ():
                if source not in chosen and source not in values:
                    values[source] = cloned(self.env[source])
            if len(values) == len(wanted):
                raise StopIteration
            return super().run_node(n)

    with suppress(StopIteration):
        Tapped(program, weights)(inputs)
    return {node: values[node] for node in wanted}


def _entering(program: ExportedProgram, chosen: set[fx.Node]) -> list[fx.Node]:
    return [node for node in program.graph.nodes if node not in chosen and not chosen.isdisjoint(node.users)]


def _symbols(nodes: Iterable[fx.Node]) -> set[Any]:
    leaves = pytree.tree_leaves([node.meta.get("val") for node in nodes])
    return set(free_symbols([leaf for leaf in leaves if isinstance(leaf, (torch.Tensor, torch.SymInt))]))


def _determines_sizes(chosen: set[fx.Node], entering: list[fx.Node]) -> bool:
    values = [node.meta.get("val") for node in entering]
    sizes = [size for v in values if isinstance(v, torch.Tensor) for size in v.shape if free_symbols(size)]
    if any(isinstance(v, torch.SymInt) for v in values) or free_unbacked_symbols(sizes):
        return False
    plain = {size.node.expr for size in sizes if size.node.expr.is_Symbol}  # type: ignore[attr-defined]
    return all(symbol in plain or free_unbacked_symbols(symbol) for symbol in _symbols([*chosen, *entering]))


def tidy(value: Any) -> Any:
    """A runtime takes an input only in one of these two layouts."""
    if not isinstance(value, torch.Tensor) or value.is_contiguous(memory_format=torch.channels_last):
        return value
    return value.contiguous()


class _Part:
    def __init__(
        self, whole: ExportedProgram, chosen: set[fx.Node], weights: dict[str, Any], *, is_static: bool
    ) -> None:
        self._whole = whole
        self._chosen = [node for node in whole.graph.nodes if node in chosen]
        self._weights = weights_of(whole) | weights
        self._is_static = is_static

    def build(self, values: dict[fx.Node, Any]) -> ExportedProgram:
        whole, graph = self._whole, fx.Graph()
        lifted = {
            node: spec for node, spec in input_specs(whole).items() if spec.kind != InputKind.USER_INPUT
        }
        specs = {node: copy.deepcopy(lifted[node]) for node in self._chosen if node in lifted}
        weights = {spec.target or "": self._weight(spec) for spec in specs.values()}
        copies: dict[fx.Node, Any] = {node: graph.node_copy(node) for node in specs}
        examples = []
        for node, value in values.items():
            if isinstance(value, torch.Tensor):
                copies[node] = graph.placeholder(node.name)
                copies[node].meta["val"] = _fake(node, value)
                specs[node] = InputSpec(InputKind.USER_INPUT, TensorArgument(node.name), None)
                examples.append(value)
            else:
                copies[node] = value
        for node in self._chosen:
            if node not in copies:
                copies[node] = graph.node_copy(node, copies.__getitem__)
                copies[node].name = node.name
        for node, spec in specs.items():
            copies[node].name = copies[node].target = spec.arg.name = node.name
        results = self._results(weights)
        graph.output(tuple(copies[node] for node, _ in results))
        module = fx.GraphModule(whole.graph_module, graph)
        if self._is_static:
            _infer_types(module, [*weights.values(), *examples])
        count = sum(spec.kind == OutputKind.USER_OUTPUT for _, spec in results)
        call = ModuleCallSignature(
            [],
            [],
            pytree.tree_structure((tuple(examples), {})),
            pytree.tree_structure(0 if count == 1 else (0,) * count),
            [spec.arg.name for spec in specs.values() if spec.kind == InputKind.USER_INPUT],
        )
        return ExportedProgram(
            root=module,
            graph=module.graph,
            graph_signature=signatures.ExportGraphSignature(
                list(specs.values()), [spec for _, spec in results]
            ),
            state_dict={name: weight for name, weight in weights.items() if name in whole.state_dict},
            constants={name: weight for name, weight in weights.items() if name not in whole.state_dict},
            range_constraints=_ranges(module.graph, whole),
            module_call_graph=[ModuleCallEntry("", call)],
            example_inputs=(tuple(examples), {}),
            verifiers=whole.verifiers,
        )

    def _weight(self, spec: InputSpec) -> Any:
        if spec.kind == InputKind.TOKEN:
            raise ValueError("an operator with side effects cannot be cut out after run_decompositions()")
        weight = self._weights[spec.target or ""]
        # A view would be saved with all the memory that it shares, and a buffer may be written.
        if isinstance(weight, torch.nn.Parameter) and weight.untyped_storage().nbytes() == weight.nbytes:
            return weight
        if isinstance(weight, torch.nn.Parameter):
            return torch.nn.Parameter(cloned(weight), weight.requires_grad)
        return cloned(weight)

    def _results(self, weights: dict[str, Any]) -> list[tuple[fx.Node, OutputSpec]]:
        """The buffers that the nodes write, and then each tensor that is read elsewhere or nowhere."""
        inside, whole = set(self._chosen), self._whole
        returned = list(whole.graph.nodes)[-1].args[0]
        results = [
            (node, OutputSpec(spec.kind, TensorArgument(node.name), spec.target))
            for node, spec in zip(returned, whole.graph_signature.output_specs, strict=True)
            if spec.kind == OutputKind.BUFFER_MUTATION and node in inside and spec.target in weights
        ]
        calls = [node for node in self._chosen if node.op == "call_function" and not is_scalar(node)]
        tensors = [node for node in calls if isinstance(node.meta["val"], torch.Tensor)]
        leaving = [node for node in tensors if not (node.users and inside.issuperset(node.users))]
        if not tensors:
            raise ValueError("none of the nodes computes a tensor")
        for node in leaving or tensors[-1:]:
            results.append((node, OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(node.name), None)))
        return results


def _fake(node: fx.Node, value: torch.Tensor) -> Any:
    """The type of an input that takes the place of `node`: with the node's sizes, and the value's layout."""
    old = node.meta["val"]
    if node.op == "placeholder":
        return old
    order = list(range(value.dim())) if value.is_contiguous() else list(value.dim_order())
    with old.fake_mode:
        return torch.empty_permuted(old.shape, order, dtype=old.dtype, device=old.device)


def _infer_types(module: fx.GraphModule, arguments: list[Any]) -> None:
    for node in module.graph.nodes:
        for key in ("val", "tensor_meta", "example_value", "unbacked_bindings"):
            node.meta.pop(key, None)
    mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv(), static_shapes=True)
    FakeTensorProp(module, mode).propagate(*arguments)


def _ranges(graph: fx.Graph, whole: ExportedProgram) -> dict[Any, Any]:
    """Of each symbol in use. A size that depends on data gets a new symbol when types are inferred."""
    ranges = {}
    for value in pytree.tree_leaves([node.meta.get("val") for node in graph.nodes]):
        for size in value.shape if isinstance(value, torch.Tensor) else [value]:
            if isinstance(size, torch.SymInt) and (environment := size.node.shape_env):
                for symbol in sorted(size.node.expr.free_symbols, key=str):
                    ranges[symbol] = whole.range_constraints.get(symbol) or environment.var_to_range[symbol]
    return ranges
