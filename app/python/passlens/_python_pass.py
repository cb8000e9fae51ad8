"""Runs a Python function as a pass on an exported program.

Such a function leaves a graph that PyTorch may not save: its new nodes have no values, and those of
`torch.fx.subgraph_rewriter` call functions such as `torch.relu` and not ATen operators. So each new node is
traced on its own, and all other nodes keep their names and source lines.
"""

import copy
import inspect
import operator
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import fx
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram, ExportGraphSignature
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils import _pytree as pytree

from passlens._programs import Error

PythonPass = Callable[[Any], Any]

_PROGRAM_NAMES = ("program", "exported_program", "ep")
_SOURCE_KEYS = ("stack_trace", "nn_module_stack")


def name_of(function: PythonPass) -> str:
    function = getattr(function, "func", function)  # a functools.partial
    return str(getattr(function, "__name__", type(function).__name__))


def module_after(function: PythonPass, module: fx.GraphModule) -> fx.GraphModule:
    """Runs the function on `module` itself. A `PassResult` or a new module counts as its result."""
    result = function(module)
    result = getattr(result, "graph_module", result)
    module = result if isinstance(result, fx.GraphModule) else module
    module.recompile()
    return module


def program_after(function: PythonPass, program: ExportedProgram) -> ExportedProgram:
    """Leaves `program` as it is. The result shares its weights."""
    old = {node.name: node for node in program.graph.nodes}
    program = _with_module(program, copy.deepcopy(program.graph_module))
    if _wants_program(function):
        result = function(program)
        result = getattr(result, "exported_program", result)
        program = result if isinstance(result, ExportedProgram) else program
        module = result if isinstance(result, fx.GraphModule) else program.graph_module
    else:
        module = module_after(function, program.graph_module)
    try:
        _complete(module, old)
        return _with_module(program, module)
    except Exception as error:  # PyTorch has no one type for a graph that is wrong
        raise Error(f"{name_of(function)} left a graph that is not a valid program: {error}") from error


def _wants_program(function: PythonPass) -> bool:
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first is None:
        return False
    if first.annotation is first.empty:
        return first.name in _PROGRAM_NAMES
    return "ExportedProgram" in str(first.annotation)


def _with_module(program: ExportedProgram, module: fx.GraphModule) -> ExportedProgram:
    """Inputs and outputs are matched by their positions."""

    def renamed(specs: list[Any], values: list[Any]) -> list[Any]:
        if len(specs) != len(values):
            raise ValueError("the number of inputs or outputs has changed")
        return [
            replace(spec, arg=replace(spec.arg, name=value.name)) if isinstance(value, fx.Node) else spec
            for spec, value in zip(specs, values, strict=True)
        ]

    nodes, old = list(module.graph.nodes), program.graph_signature
    signature = ExportGraphSignature(
        renamed(old.input_specs, [node for node in nodes if node.op == "placeholder"]),
        renamed(old.output_specs, pytree.tree_leaves(nodes[-1].args[0])),
    )
    return program._update(module, signature, state_dict=dict(program.state_dict))


def _complete(module: fx.GraphModule, old: dict[str, fx.Node]) -> None:
    """Makes each call an ATen call with the right value."""
    nodes = list(module.graph.nodes)
    mode = detect_fake_mode([node.meta.get("val") for node in nodes if node.op == "placeholder"])
    # A node without a source line gets that of a node that the function erased.
    names = {node.name for node in nodes}
    erased = [node for name, node in old.items() if name not in names]
    stale: set[fx.Node] = set()
    with mode or nullcontext(), enable_python_dispatcher():
        for node in (node for node in nodes if node.op.startswith("call_") and not node._erased):
            is_same = node.name in old and _spelled(old[node.name]) == _spelled(node)
            if is_same and "val" in node.meta and stale.isdisjoint(node.all_input_nodes):
                continue
            if any(each.op == "get_attr" for each in node.all_input_nodes) and "val" in node.meta:
                continue  # it calls a nested graph
            if "stack_trace" not in node.meta:
                node.meta |= _source_for(node, erased)
            stale |= _retrace(module, node)
    module.graph.lint()
    module.recompile()


def _spelled(node: fx.Node) -> tuple[Any, str]:
    return node.target, str((node.args, node.kwargs))


def _source_for(node: fx.Node, erased: list[fx.Node]) -> dict[str, Any]:
    inputs = {each.name for each in node.all_input_nodes}
    readers = (each for each in erased if any(read.name in inputs for read in each.all_input_nodes))
    donors = (each for each in (*readers, *node.all_input_nodes) if "stack_trace" in each.meta)
    donor = next(donors, node)
    return {key: donor.meta[key] for key in _SOURCE_KEYS if key in donor.meta}


def _retrace(module: fx.GraphModule, node: fx.Node) -> set[fx.Node]:
    """Returns the nodes whose type, shape or strides may now be different."""
    inputs = node.all_input_nodes
    if constant := next((each for each in inputs if each.op == "get_attr"), None):
        raise ValueError(
            f"{constant.target} is a new constant. Build it with an operator, such as torch.full"
        )

    def call(*values: Any) -> Any:
        known = dict(zip(inputs, values, strict=True))
        arguments, keywords = fx.node.map_arg((node.args, node.kwargs), known.__getitem__)
        return getattr(fx.Interpreter(module), node.op)(node.target, arguments, keywords)

    values = [each.meta["val"] for each in inputs]
    is_python = node.target is not operator.getitem and not isinstance(node.target, torch._ops.OperatorBase)
    if not is_python or not isinstance(node.meta.get("val", torch.empty(0)), torch.Tensor):
        before, node.meta["val"] = node.meta.get("val"), call(*values)
        return set() if _describe(before) == _describe(node.meta["val"]) else {node}

    traced = make_fx(call, pre_dispatch=True)(*values).graph
    copies = dict(zip((each for each in traced.nodes if each.op == "placeholder"), inputs, strict=True))
    with module.graph.inserting_before(node):
        result = module.graph.graph_copy(traced, copies)
    added = set(copies.values()) - set(inputs)
    for each in added:
        each.meta |= {key: node.meta[key] for key in _SOURCE_KEYS if key in node.meta}
    for user in list(node.users):
        if user.target is operator.getitem and isinstance(result, (tuple, list)):  # as in x.shape[0]
            _substitute(user, result[user.args[1]])  # type: ignore[index]
    _substitute(node, result)
    return added


def _substitute(node: fx.Node, value: Any) -> None:
    for user in list(node.users):
        user.args, user.kwargs = fx.node.map_arg(
            (user.args, user.kwargs), lambda each: value if each is node else each
        )
    node.graph.erase_node(node)


def _describe(value: Any) -> str:
    return str(
        pytree.tree_map_only(torch.Tensor, lambda each: (each.dtype, each.shape, each.stride()), value)
    )
