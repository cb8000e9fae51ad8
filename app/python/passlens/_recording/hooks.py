"""The calls that are recorded. The context of each hook is the `Recorder`."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from torch.nn import Module

from passlens import _hooking
from passlens._hooking import Hook, Site
from passlens._naming import describe, unwrapped
from passlens._recording.calls import Call, Kind
from passlens._recording.failures.preparation import quantize_failure
from passlens._recording.npu import vela
from passlens._recording.recorder import Recorder
from passlens._recording.subjects import subjects_of
from passlens._swap import Function


def _graph_argument(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The first argument. Keywords come in any order, so among those it is known by its value."""
    if args:
        return args[0]
    return next((value for value in kwargs.values() if isinstance(value, Module) or subjects_of(value)), None)


def _function(kind: Kind) -> Hook:
    """For a function whose first argument holds the graph."""

    def hook(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(kind, site.name, site.source, _graph_argument(args, kwargs), args=args, kwargs=kwargs)
        return site.context.observe(call, functools.partial(original, *args, **kwargs))

    return hook


def _object(kind: Kind) -> Hook:
    """For a method of a pass, which is named after its class."""

    def hook(site: Site, original: Function, step: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(kind, *describe(step), _graph_argument(args, kwargs), step)
        return site.context.observe(call, functools.partial(original, step, *args, **kwargs))

    return hook


def _observed(recorder: Recorder, step: Any) -> Any:
    """Stands in for a pass in a list of passes. Objects whose class is hooked need none."""
    hooked = ("PassBase", "ExportedProgramPassBase", "PassManager")
    if not callable(step) or any(base.__name__ in hooked for base in type(step).__mro__):
        return step

    def hook(original: Function, graph: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(Kind.PASS, *describe(step), graph, unwrapped(step))
        return recorder.observe(call, functools.partial(original, graph, *args, **kwargs))

    def observed(*args: Any, **kwargs: Any) -> Any:
        return recorder.guard.call(hook, step, *args, **kwargs)

    # A manager's error message names the pass that threw.
    observed.__name__ = step.__name__ if inspect.isfunction(step) else type(step).__name__
    vars(observed)["__wrapped__"] = step
    return observed


def _all_observed(recorder: Recorder, passes: Any) -> Any:
    if type(passes) not in (list, tuple):
        raise TypeError(f"expected a list of passes, not a {type(passes).__name__}")
    return type(passes)(_observed(recorder, step) for step in passes)


def _manager(site: Site, original: Function, manager: Any, /, *args: Any, **kwargs: Any) -> Any:
    # Constraints compare the passes themselves, so they are settled before the stand-ins arrive.
    if not manager._validated:
        (getattr(manager, "solve_constraints", None) or manager.validate)()
    site.context.note_program(_graph_argument(args, kwargs))
    passes = manager.passes
    manager.passes = _all_observed(site.context, passes)
    count = len(passes)
    try:
        return original(manager, *args, **kwargs)
    finally:
        for added in manager.passes[count:]:  # by a pass, while the manager ran
            passes.append(added)
        manager.passes = passes


def _pass_list(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    return _all_observed(site.context, original(*args, **kwargs))


def _unlift(site: Site, original: Function, program: Any, /, *args: Any, **kwargs: Any) -> Any:
    module = original(program, *args, **kwargs)
    site.context.note_program(program, derived=module)
    return module


def _backend(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    skipped = 1 if args and isinstance(args[0], type) else 0  # a class method
    call = Call(Kind.BACKEND, site.name, site.source, _graph_argument(args[skipped:], kwargs))
    return site.context.observe(call, functools.partial(original, *args, **kwargs))


def _dynamo_graph(site: Site, original: Function, output: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = original(output, *args, **kwargs)
    site.context.note_tracing(output)
    return result


def _guard(site: Site, original: Function, environment: Any, /, *args: Any, **kwargs: Any) -> Any:
    if "suppressed" not in args[0]:
        site.context.note_guard(environment, args[1])
    return original(environment, *args, **kwargs)


def _dim(site: Site, original: Function, dim: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = original(dim, *args, **kwargs)
    if kwargs.get("min") is not None:
        site.context.diagnosis.dims_with_minimum.add(dim.__name__)
    return result


def _quantize(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    model = _graph_argument(args, kwargs)
    finish = site.context.diagnosis.float_layers.watch(model)
    try:
        result = original(*args, **kwargs)
    except Exception as error:
        site.context.note_failure(site.name, model, functools.partial(quantize_failure, error, model))
        raise
    finish()
    return result


def _vela_config(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    return vela.with_database(original(*args, **kwargs))


def _vela_report(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if call := site.context.backend_call():
        call.vela = vela.tables_of(args[4])
    return original(*args, **kwargs)


def _tosa(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    site.context.diagnosis.tosa.latest = result.processed_bytes
    return result


def _folding(site: Site, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    site.context.note_folding(_graph_argument(args, kwargs))
    return original(*args, **kwargs)


def _partitioner(site: Site, original: Function, step: Any, /, *args: Any, **kwargs: Any) -> Any:
    with site.context.refusals.listening() as messages:
        call = Call(Kind.PARTITIONER, *describe(step), _graph_argument(args, kwargs), step, messages=messages)
        return site.context.observe(call, functools.partial(original, step, *args, **kwargs))


def _node_check(site: Site, original: Function, checker: Any, /, *args: Any, **kwargs: Any) -> Any:
    node = kwargs.get("node", args[-1] if args else None)
    return site.context.refusals.check(checker, node, functools.partial(original, checker, *args, **kwargs))


def _report(site: Site, original: Function, reporter: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a method that takes a node and a reason, or only a reason."""
    node = kwargs.get("node", args[0] if args else None)
    reason = next((value for value in (*args, *kwargs.values()) if isinstance(value, str)), "")
    site.context.refusals.report(None if node is reason else node, reason)
    return original(reporter, *args, **kwargs)


def _preserved(site: Site, original: Function, step: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For `ops_to_not_decompose`, which returns operators and perhaps a filter of their nodes."""
    refusals = site.context.refusals

    def collected(proceed: Callable[[], Any]) -> Any:
        with refusals.listening() as messages:
            result = proceed()
        with site.context.guarded():
            refusals.keep_early(step, messages)
        return result

    operators, accepts = collected(functools.partial(original, step, *args, **kwargs))

    def filtered(check: Function, node: Any) -> Any:
        if node.target not in operators:
            return check(node)
        return collected(lambda: refusals.check(None, node, lambda: check(node)))

    return operators, accepts and functools.partial(site.context.guard.call, filtered, accepts)


_PASS = _function(Kind.PASS)
_PIPELINE = _function(Kind.PIPELINE)
_PT2E = dict.fromkeys(("prepare_pt2e", "prepare_qat_pt2e", "convert_pt2e"), _PASS) | {
    "constant_fold": _folding
}

_SITES: dict[str, dict[str, Hook]] = {
    "torch.export": dict.fromkeys(("export", "export_for_training", "draft_export"), _function(Kind.EXPORT)),
    "torch.export.exported_program": {
        "ExportedProgram.run_decompositions": _function(Kind.OPAQUE),
        "ExportedProgram.module": _unlift,
    },
    "torch.fx.passes.infra.pass_base": {"PassBase.__call__": _object(Kind.PASS)},
    "torch._dynamo.output_graph": {"OutputGraph.__init__": _dynamo_graph},
    "torch.fx.experimental.symbolic_shapes": {"ShapeEnv._log_guard": _guard},
    "torch.export.dynamic_shapes": {"Dim.__init__": _dim},
    "torchao.quantization.quant_api": {"quantize_": _quantize},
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
    "executorch.backends.arm.tosa.backend": {"TOSABackend._preprocess": _tosa},
    "ethosu.vela.vela": {"get_compiler_config": _vela_config},
    "ethosu.vela.stats_writer": {"print_regor_performance_metrics": _vela_report},
    "executorch.exir.backend.backend_api": {"to_backend": _PIPELINE},
    "executorch.exir.program._program": {
        "to_edge": _PIPELINE,
        "to_edge_transform_and_lower": _PIPELINE,
        "EdgeProgramManager.transform": _PIPELINE,
        "EdgeProgramManager.to_executorch": _PIPELINE,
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
_OVERRIDES: dict[str, dict[str, Hook]] = {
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
    _hooking.hook(undo, _SITES, _OVERRIDES, context=recorder, guard=recorder.guard)
