"""The calls that are recorded. Each is swapped by `swap_function`, as soon as its module is loaded."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from types import ModuleType
from typing import Any, NamedTuple

from torch.nn import Module

from passlens._recording.arrivals import for_each_subclass, when_loaded
from passlens._recording.calls import Call, Kind
from passlens._recording.naming import describe, function_location, unwrapped
from passlens._recording.recorder import Recorder
from passlens._recording.subjects import subjects_of
from passlens._swap import Function, swap_function


class _Site(NamedTuple):
    recorder: Recorder
    name: str
    source: str | None


_Hook = Callable[..., Any]  # takes the site, the original function, and then that function's arguments


def _graph_argument(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The first argument. Keywords come in any order, so among those it is known by its value."""
    if args:
        return args[0]
    return next((value for value in kwargs.values() if isinstance(value, Module) or subjects_of(value)), None)


def _function(kind: Kind) -> _Hook:
    """For a function whose first argument holds the graph."""

    def hook(site: _Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(kind, site.name, site.source, _graph_argument(args, kwargs))
        return site.recorder.observe(call, functools.partial(original, *args, **kwargs))

    return hook


def _object(kind: Kind) -> _Hook:
    """For a method of a pass, which is named after its class."""

    def hook(site: _Site, original: Function, step: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(kind, *describe(step), _graph_argument(args, kwargs), step)
        return site.recorder.observe(call, functools.partial(original, step, *args, **kwargs))

    return hook


def _observed(recorder: Recorder, step: Any) -> Any:
    """Stands in for a pass in a list of passes. Objects whose class is hooked need none."""
    hooked = ("PassBase", "ExportedProgramPassBase", "PassManager")
    if not callable(step) or any(base.__name__ in hooked for base in type(step).__mro__):
        return step

    def observed(graph: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(Kind.PASS, *describe(step), graph, unwrapped(step))
        return recorder.observe(call, functools.partial(step, graph, *args, **kwargs))

    # A manager's error message names the pass that threw.
    observed.__name__ = step.__name__ if inspect.isfunction(step) else type(step).__name__
    vars(observed)["__wrapped__"] = step
    return observed


def _manager(site: _Site, original: Function, manager: Any, /, *args: Any, **kwargs: Any) -> Any:
    # Constraints compare the passes themselves, so they are settled before the stand-ins arrive.
    if not manager._validated:
        (getattr(manager, "solve_constraints", None) or manager.validate)()
    site.recorder.note_program(_graph_argument(args, kwargs))
    passes = manager.passes
    manager.passes = [_observed(site.recorder, step) for step in passes]
    count = len(passes)
    try:
        return original(manager, *args, **kwargs)
    finally:
        for added in manager.passes[count:]:  # by a pass, while the manager ran
            passes.append(added)
        manager.passes = passes


def _pass_list(site: _Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    return [_observed(site.recorder, step) for step in original(*args, **kwargs)]


def _unlift(site: _Site, original: Function, program: Any, /, *args: Any, **kwargs: Any) -> Any:
    module = original(program, *args, **kwargs)
    site.recorder.note_program(program, derived=module)
    return module


def _backend(site: _Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    skipped = 1 if args and isinstance(args[0], type) else 0  # a class method
    call = Call(Kind.BACKEND, site.name, site.source, _graph_argument(args[skipped:], kwargs))
    return site.recorder.observe(call, functools.partial(original, *args, **kwargs))


def _export(site: _Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    call = Call(Kind.EXPORT, site.name, site.source, _graph_argument(args, kwargs))
    call.options = kwargs.get("dynamic_shapes")
    return site.recorder.observe(call, functools.partial(original, *args, **kwargs))


def _build(site: _Site, original: Function, manager: Any, /, *args: Any, **kwargs: Any) -> Any:
    call = Call(
        Kind.PIPELINE, site.name, site.source, manager, options=args[0] if args else kwargs.get("config")
    )
    return site.recorder.observe(call, functools.partial(original, manager, *args, **kwargs))


def _dynamo_graph(site: _Site, original: Function, output: Any, /, *args: Any, **kwargs: Any) -> None:
    original(output, *args, **kwargs)
    site.recorder.note_tracing(output)


def _shapes_changed(site: _Site, original: Function, environment: Any, /) -> Any:
    site.recorder.note_shapes(environment)
    return original(environment)


def _folding(site: _Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    site.recorder.note_folding(_graph_argument(args, kwargs))
    return original(*args, **kwargs)


def _partitioner(site: _Site, original: Function, step: Any, /, *args: Any, **kwargs: Any) -> Any:
    with site.recorder.refusals.listening() as hearing:
        call = Call(Kind.PARTITIONER, *describe(step), _graph_argument(args, kwargs), step, hearing=hearing)
        return site.recorder.observe(call, functools.partial(original, step, *args, **kwargs))


def _node_check(site: _Site, original: Function, checker: Any, /, *args: Any, **kwargs: Any) -> Any:
    node = kwargs.get("node", args[-1] if args else None)
    return site.recorder.refusals.check(checker, node, functools.partial(original, checker, *args, **kwargs))


def _report(site: _Site, original: Function, reporter: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a method that takes a node and a reason, or only a reason."""
    node = kwargs.get("node", args[0] if args else None)
    reason = next((value for value in (*args, *kwargs.values()) if isinstance(value, str)), "")
    site.recorder.refusals.report(None if node is reason else node, reason)
    return original(reporter, *args, **kwargs)


def _preserved(site: _Site, original: Function, step: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For `ops_to_not_decompose`, which returns operators and perhaps a filter of their nodes."""
    refusals = site.recorder.refusals

    def heard(proceed: Callable[[], Any]) -> Any:
        with refusals.listening() as hearing:
            result = proceed()
        with site.recorder.guarded():
            refusals.keep_early(step, hearing)
        return result

    operators, accepts = heard(functools.partial(original, step, *args, **kwargs))

    def filtered(node: Any) -> Any:
        if node.target not in operators:
            return accepts(node)
        return heard(lambda: refusals.check(None, node, lambda: accepts(node)))

    return operators, accepts and filtered


_PASS = _function(Kind.PASS)
_PIPELINE = _function(Kind.PIPELINE)
_PT2E = dict.fromkeys(("prepare_pt2e", "prepare_qat_pt2e", "convert_pt2e"), _PASS) | {
    "constant_fold": _folding
}

_SITES: dict[str, dict[str, _Hook]] = {
    "torch.export": dict.fromkeys(("export", "export_for_training", "draft_export"), _export),
    "torch.export.exported_program": {
        "ExportedProgram.run_decompositions": _function(Kind.OPAQUE),
        "ExportedProgram.module": _unlift,
    },
    "torch.fx.passes.infra.pass_base": {"PassBase.__call__": _object(Kind.PASS)},
    "torch._dynamo.output_graph": {"OutputGraph.__init__": _dynamo_graph},
    "torch.fx.experimental.symbolic_shapes": {"ShapeEnv._update_version_counter": _shapes_changed},
    "torch.fx.passes.infra.pass_manager": {"PassManager.__call__": _manager},
    "torch.fx.passes.pass_manager": {"PassManager.__call__": _manager},
    "torch.ao.quantization.quantize_pt2e": _PT2E,
    "torchao.quantization.pt2e.quantize_pt2e": _PT2E,
    "executorch.exir.pass_base": {"ExportedProgramPassBase.__call__": _object(Kind.PASS)},
    "executorch.exir.pass_manager": {"ExportedProgramPassManager.__call__": _manager},
    "executorch.exir.passes.constant_prop_pass": {"constant_prop_pass": _PASS},
    "executorch.exir.passes.convert_constant_dim_order_pass": {"convert_constant_dim_order_pass": _PASS},
    "executorch.exir.passes.memory_planning_pass": {"MemoryPlanningPass.run": _object(Kind.PASS)},
    "executorch.exir.backend.partitioner": {"Partitioner.__call__": _partitioner},
    "executorch.exir.backend.utils": {
        "WhyNoPartition.__call__": _report,
        "WhyNoPartitionReporter.report_reject": _report,
    },
    "executorch.backends.vulkan.partitioner.vulkan_partitioner": {
        "VulkanSupportedOperators.log_skip": _report
    },
    "executorch.backends.apple.coreml.partition.coreml_partitioner": {
        "_OperatorsSupportedForCoreMLBackend.log_once": _report
    },
    "executorch.exir.backend.backend_api": {"to_backend": _PIPELINE},
    "executorch.exir.program._program": {
        "to_edge": _PIPELINE,
        "to_edge_transform_and_lower": _PIPELINE,
        "EdgeProgramManager.transform": _PIPELINE,
        "EdgeProgramManager.to_executorch": _build,
        "edge_to_executorch_passes": _pass_list,
        "remove_unused_parameters_pass": _PASS,
        "lift_constant_tensor_pass": _PASS,
        "quant_fusion_and_const_prop_pass": _PASS,
        "reinplace_pass": _PASS,
        "weights_to_outputs_pass": _PASS,
        "unsafe_remove_auto_functionalized_pass": _PASS,
        "insert_write_back_for_buffers_pass": _PASS,
        "external_constants_pass": _PASS,
        "external_mutable_weights_pass": _PASS,
    },
}


# Methods that are hooked in every subclass that defines them.
_OVERRIDES: dict[str, dict[str, _Hook]] = {
    "torch.fx.passes.infra.pass_base": {"PassBase.__call__": _object(Kind.PASS)},
    "executorch.exir.pass_base": {"ExportedProgramPassBase.__call__": _object(Kind.PASS)},
    "torch.fx.passes.operator_support": {"OperatorSupportBase.is_node_supported": _node_check},
    "executorch.exir.backend.partitioner": {"Partitioner.ops_to_not_decompose": _preserved},
    "executorch.exir.backend.backend_details": {
        "BackendDetails.preprocess": _backend,
        "BackendDetails.preprocess_multimethod": _backend,
    },
}


def install(undo: ExitStack, recorder: Recorder) -> None:
    def swap(owner: Any, name: str, hook: _Hook, *, label: str) -> None:
        with recorder.guarded():
            site = _Site(recorder, label, function_location(getattr(owner, name), name))
            everywhere = isinstance(owner, ModuleType)
            swap_function(undo, owner, name, functools.partial(hook, site), everywhere=everywhere)

    def swap_override(name: str, hook: _Hook, subclass: type) -> None:
        if name in vars(subclass):
            swap(subclass, name, hook, label=f"{subclass.__name__}.{name}")

    def hook_module(module: ModuleType) -> None:
        for owner, name, hook in _present(module, _SITES):
            swap(owner, name, hook, label=name)
        for base, name, hook in _present(module, _OVERRIDES):
            for_each_subclass(undo, base, functools.partial(swap_override, name, hook))

    when_loaded(undo, _SITES | _OVERRIDES, hook_module)


def _present(module: ModuleType, table: dict[str, dict[str, _Hook]]) -> Iterator[tuple[Any, str, _Hook]]:
    """Leaves out what this release of the module does not have."""
    for path, hook in table.get(module.__name__, {}).items():
        holder, _, name = path.rpartition(".")
        owner = getattr(module, holder, None) if holder else module
        if hasattr(owner, name):
            yield owner, name, hook
