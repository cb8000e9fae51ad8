"""Runs an `ExportedProgram` node by node. The program and its inputs stay as they were."""

import copy
import functools
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec, OutputKind
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import _disable_current_modes

from passlens._terminal import without_kernel_logs

_PURE = ("getitem", "auto_functionalized", "executorch_call_delegate")


@contextmanager
def isolated() -> Iterator[None]:
    """Every run draws the same random numbers, and none of the caller's."""
    devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    with _disable_current_modes(), torch.random.fork_rng(devices), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for generator in (torch.default_generator, *(torch.cuda.default_generators[i] for i in devices)):
            generator.manual_seed(0)
        with without_kernel_logs():
            yield


def cloned(values: Any) -> Any:
    return pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), values)


def operator_name(node: fx.Node) -> str:
    """Such as `aten.add.Tensor`, in the ATen and the edge dialect. Empty for a node that calls nothing."""
    if node.op != "call_function":
        return ""
    if isinstance(node.target, torch._ops.OpOverload):
        return str(node.target)
    return getattr(node.target, "__name__", type(node.target).__name__)


@functools.cache
def quantizes(operator: str) -> bool:
    spaces = "quantized_decomposed|torchao|pt2e_quant|EDGE_DO_NOT_DECOMP"  # the last one only while lowering
    return re.search(rf"({spaces})\.quantize_(per|affine)", operator) is not None


@functools.cache
def dequantizes(operator: str) -> bool:
    return ".dequantize_" in operator and quantizes(operator.replace(".dequantize_", ".quantize_"))


def is_fused(node: fx.Node) -> bool:
    """Whether backends usually make this operator a part of the one before it."""
    return re.match(r"aten\.(relu|hardtanh|clamp|\w*batch_norm)", operator_name(node)) is not None


def delegate_of(node: fx.Node) -> Any:
    """The lowered module that a node calls, or None."""
    if operator_name(node) != "executorch_call_delegate" or not isinstance(node.args[0], fx.Node):
        return None
    return getattr(node.graph.owning_module, str(node.args[0].target), None)


def input_specs(program: ExportedProgram) -> dict[fx.Node, InputSpec]:
    placeholders = [node for node in program.graph.nodes if node.op == "placeholder"]
    return dict(zip(placeholders, program.graph_signature.input_specs, strict=True))


def weights_of(program: ExportedProgram) -> dict[str, Any]:
    return {**program.constants, **program.state_dict}


def user_inputs(program: ExportedProgram) -> list[fx.Node]:
    return [node for node, spec in input_specs(program).items() if spec.kind == InputKind.USER_INPUT]


def user_results(program: ExportedProgram, results: Sequence[Any] | None = None) -> list[Any]:
    """Picks the user's outputs from the program's results, by default from the nodes that make them."""
    results = list(program.graph.nodes)[-1].args[0] if results is None else results
    pairs = zip(results, program.graph_signature.output_specs, strict=True)
    return [value for value, spec in pairs if spec.kind in (OutputKind.USER_OUTPUT, OutputKind.LOSS_OUTPUT)]


def module_of(node: fx.Node) -> str | None:
    """The path of the innermost module that made the node."""
    return next((path for path, _ in reversed(node.meta.get("nn_module_stack", {}).values())), None)


def readers_of(node: fx.Node) -> list[fx.Node]:
    """The users of a node. A delegate is replaced by the users inside it."""
    readers = []
    for user in node.users:
        if (lowered := delegate_of(user)) is None:
            readers.append(user)
        else:
            pairs = zip(user.args[1:], user_inputs(lowered.original_module), strict=False)
            readers += [each for given, inner in pairs if given is node for each in inner.users]
    return readers


def all_nodes(program: ExportedProgram) -> list[fx.Node]:
    """Those inside delegates and branches too."""
    modules = (each for each in program.graph_module.modules() if isinstance(each, fx.GraphModule))
    nodes = [node for module in modules for node in module.graph.nodes]
    inside = (lowered.original_module for node in nodes if (lowered := delegate_of(node)) is not None)
    return nodes + [node for each in inside for node in all_nodes(each)]


def is_random(program: ExportedProgram) -> bool:
    return any(map(is_random_call, all_nodes(program)))


def is_random_call(node: fx.Node) -> bool:
    """Attention and recurrent layers have the tag too, for a dropout that is usually off."""
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return False
    declared = cast(Any, node.target)._schema.arguments
    given = {each.name: each.default_value for each in declared if each.has_default_value()}
    given |= dict(zip((each.name for each in declared), node.args, strict=False)) | dict(node.kwargs)
    return not any(
        given.get(name) in (0, False) for name in ("train", "training", "p", "dropout", "dropout_p")
    )


def constant_nodes(graph: fx.Graph, inputs: Collection[fx.Node]) -> set[fx.Node]:
    """The nodes that do not depend on `inputs`."""
    found: set[fx.Node] = set()
    for node in graph.nodes:
        if node not in inputs and node.op != "output" and found.issuperset(node.all_input_nodes):
            found.add(node)
    return found


def written_by(graph: fx.Graph) -> dict[fx.Node, fx.Node]:
    """The nodes whose memory the graph may change in place, each with the last node that may do so."""
    bases: dict[fx.Node, set[fx.Node]] = {}  # whose memory a value may share
    written: dict[fx.Node, fx.Node] = {}
    for node in graph.nodes:
        name, schema = operator_name(node), getattr(node.target, "_schema", None)
        schema = getattr(schema, "schema", schema)  # an edge operator wraps it
        sources = node.all_input_nodes
        if not isinstance(
            schema, torch.FunctionSchema
        ):  # a module, a method or a nested graph may do anything
            is_pure = node.op == "output" or name.startswith(_PURE) or "_guards_fn" in node.name
            changed, shared = [] if is_pure else sources, sources
        else:
            given = dict(zip((each.name for each in schema.arguments), node.args, strict=False)) | node.kwargs
            keys = [each.name for each in schema.arguments if each.alias_info and each.alias_info.is_write]
            keys += ["running_mean", "running_var"]  # the schemas of the norms do not mark these
            changed = pytree.tree_leaves([given.get(key) for key in keys])
            may_share = any(each.alias_info for each in schema.returns) or "dropout" in name
            shared = [*sources[:1], *changed] if may_share else []
        shared = [] if name.startswith(_PURE[1:]) else [each for each in shared if isinstance(each, fx.Node)]
        bases[node] = {base for each in shared for base in bases[each]} or {node}
        written |= {base: node for each in changed if isinstance(each, fx.Node) for base in bases[each]}
    return {node: written[base] for node, own in bases.items() for base in own if base in written}


def is_large(value: Any) -> bool:
    """Whether a copy of this weight is worth avoiding."""
    return isinstance(value, torch.Tensor) and value.numel() > 1 << 16


def as_it_is(program: ExportedProgram) -> ExportedProgram:
    """A copy that shares the weights. `to_executorch` changes its argument's graph and signature."""
    graph = copy.deepcopy(program.graph)
    for new, old in zip(graph.nodes, program.graph.nodes, strict=True):
        new.name = old.name  # the copy renames a node such as `input`
    module = fx.GraphModule(program.graph_module, graph)
    module.meta = dict(program.graph_module.meta)
    twin = copy.copy(program)
    twin._graph_module, twin._graph_signature = module, copy.deepcopy(program.graph_signature)
    twin._state_dict, twin._constants = dict(program.state_dict), dict(program.constants)
    return twin


class Execution(fx.Interpreter):
    """Calls a program on flat inputs. Buffers keep their values from call to call.

    A delegate runs as the graph that its backend was given.
    """

    def __init__(self, program: ExportedProgram, weights: dict[str, Any] | None = None) -> None:
        super().__init__(program.graph_module)
        self.extra_traceback = False
        self._program = program
        self._delegates: dict[fx.Node, Execution] = {}
        weights = weights_of(program) | (weights or {})
        written = written_by(program.graph)
        paths = {spec.target for node, spec in input_specs(program).items() if node in written}
        self.weights = {path: cloned(value) if path in paths else value for path, value in weights.items()}
        self.current: fx.Node | None = None  # the node that ran last, also if it is inside a delegate

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """Returns the user's outputs."""
        signature, given = self._program.graph_signature, iter(cloned(list(inputs)))
        arguments = [
            next(given) if spec.kind == InputKind.USER_INPUT else self.weights.get(spec.target or "")
            for spec in signature.input_specs
        ]
        results = self.run(*arguments, enable_io_processing=False)
        for spec, value in zip(signature.output_specs, results, strict=True):
            if spec.kind == OutputKind.BUFFER_MUTATION:
                self.weights[spec.target or ""] = value
        return user_results(self._program, results)

    def inside(self, program: ExportedProgram) -> "Execution":
        """What runs a delegate's graph."""
        return Execution(program)

    def run_node(self, n: fx.Node) -> Any:
        self.current = n
        if (lowered := delegate_of(n)) is None:
            return super().run_node(n)
        if n not in self._delegates:
            self._delegates[n] = self.inside(lowered.original_module)
        try:
            return self._delegates[n](self.fetch_args_kwargs_from_env(n)[0][1:])
        finally:
            self.current = self._delegates[n].current
