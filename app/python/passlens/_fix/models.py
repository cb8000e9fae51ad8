"""Keeps a script's models as they were, and traces a lowered program back to its float model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import fx, nn
from torch._subclasses import FakeTensor
from torch.export import Dim, ExportedProgram
from torch.utils import _pytree as pytree

from passlens._execution import Execution, cloned, input_specs, isolated
from passlens._fix.build import Calibration, Inputs, Method
from passlens._fix.spelling import Speller
from passlens._judge import score
from passlens._recording.model.copies import FloatLayers, runnable_copy_of

_SAME = 60  # dB
_MOST_CALIBRATION_CALLS, _MOST_CALIBRATION_BYTES = 200, 2**27
_CLEAR_PADDING = """for part in model.modules():
    if isinstance(part, torch.nn.Embedding):
        part.padding_idx = None"""
_OPTIONS = ("dynamic_shapes", "strict", "prefer_deferred_runtime_asserts_over_guards")


def twin(model: nn.Module, substitutes: dict[nn.Module, nn.Module] | None = None) -> nn.Module:
    try:
        return runnable_copy_of(model, substitutes)
    except Exception:  # it holds something like a lock or an open file
        return model


@dataclass
class _Export:
    original: nn.Module
    exported: nn.Module  # a twin of that
    method: Method
    program: ExportedProgram | None = None
    graph: str = ""


@dataclass
class _Prepared:
    """A module that prepare_pt2e got, with the hook that keeps its inputs."""

    source: _Export | None
    calibration: Calibration
    versions: list[int] | None  # of the parameters, if it is for training
    hook: Any = None
    size: int = 0

    def keep(self, _: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        kept = self.calibration.inputs
        if self.hook and len(kept) < _MOST_CALIBRATION_CALLS and self.size < _MOST_CALIBRATION_BYTES:
            keywords = self.source.method.keywords if self.source else kwargs
            kept.append(cloned((*args, *(kwargs.get(name) for name in keywords))))
            self.size += sum(getattr(leaf, "nbytes", 0) for leaf in pytree.tree_leaves(kept[-1]))


@dataclass
class Models:
    speller: Speller
    notes: set[str] = field(default_factory=set)
    _exports: list[_Export] = field(default_factory=list)
    _floats: FloatLayers = field(default_factory=FloatLayers)
    _quantize_calls: list[tuple[nn.Module, str, list[str] | None]] = field(default_factory=list)
    _modules: dict[nn.Module, tuple[_Export, bool]] = field(default_factory=dict)  # from program.module()
    _prepared: list[_Prepared] = field(default_factory=list)
    _converted: dict[nn.Module, _Prepared] = field(default_factory=dict)

    def before_quantize(self, model: nn.Module, config: Any, chooses: Any) -> Callable[[], None]:
        """Call the result afterwards."""
        names = chooses and [name for name, part in model.named_modules() if chooses(part, name)]
        self._quantize_calls.append((model, self.speller.expression(config, "config"), names))
        return self._floats.watch(model)

    def before_export(self, model: nn.Module, args: Inputs, kwargs: Any, options: dict[str, Any]) -> None:
        kwargs = dict(kwargs or {})
        if resolve := getattr(options.get("dynamic_shapes"), "dynamic_shapes", None):  # a ShapesCollection
            options = options | {"dynamic_shapes": resolve(model, args, kwargs)}
        floats, inputs = self._floats.within(model), cloned((*args, *kwargs.values()))
        method = Method(twin(model, floats), inputs, list(kwargs), self._spelled_options(options))
        if floats and not model.training:
            method.model.eval()
        if not torch.is_grad_enabled() and method.model is not model:
            method.model.requires_grad_(False)
        method.quantize_calls = self._spelled_quantize_calls(model)
        method.tables = [each for each in floats.values() if isinstance(each, nn.Embedding)]
        if method.tables and all(each.padding_idx is None for each in method.tables):
            method.quantize_calls.insert(0, _CLEAR_PADDING)
        method.is_quantized_already = not method.quantize_calls and _is_quantized(model)
        earlier = next((each for each in reversed(self._exports) if each.original is model), None)
        if earlier and any(isinstance(v, FakeTensor) for m in model.modules() for v in vars(m).values()):
            method.model = earlier.method.model  # that export left its fake tensors in the model
        elif model in self._converted:
            method = self._before_pt2e(self._converted[model], method)
        elif model in self._modules:
            source = self._modules[model][0]
            method = replace(method, **_origin(source.method)) if _is_alike(source, model, method) else method
        self._exports.append(_Export(model, twin(model), method))

    def after_export(self, program: ExportedProgram) -> None:
        self._exports[-1].program, self._exports[-1].graph = program, str(program.graph)
        self._exports[-1].method.placeholders = _user_inputs(program)

    def after_unlift(self, program: ExportedProgram, module: nn.Module, checks_guards: bool) -> None:
        if source := self._source_of(program):
            self._modules[module] = source, checks_guards

    def before_prepare(self, module: fx.GraphModule, quantizer: Any, *, for_training: bool) -> None:
        source, checks_guards = self._modules.get(module, (None, True))
        if chooses := getattr(quantizer, "filter_fn", None):
            names = [
                node.name for node in module.graph.nodes if node.op == "call_function" and not chooses(node)
            ]
            self.speller.note_origin(chooses, f"lambda node: node.name not in {names!r}")
        options = source.method.export_options if source else ""
        calibration = Calibration(self.speller.assignment(quantizer, "quantizer"), options, checks_guards)
        versions = _versions(source.original) if source and for_training else None
        self._prepared.append(_Prepared(source, calibration, versions))

    def after_prepare(self, module: nn.Module) -> None:
        self._prepared[-1].hook = module.register_forward_pre_hook(self._prepared[-1].keep, with_kwargs=True)
        self._converted[module] = self._prepared[-1]

    def before_convert(self, module: nn.Module) -> None:
        if self._prepared:
            prepared = self._converted.pop(module, self._prepared[-1])
            self._prepared.append(prepared)
            if prepared.hook:
                prepared.hook.remove()
            prepared.hook = None

    def after_convert(self, module: nn.Module) -> None:
        if self._prepared:
            self._converted[module] = self._prepared[-1]

    def latest(self) -> Method | None:
        """For a script that lowered nothing: its last export, with the quantization that it had begun."""
        if not self._exports:
            return None
        last = self._exports[-1]
        if self._prepared and self._prepared[-1].source is last:
            return self._before_pt2e(self._prepared[-1], last.method)
        return last.method

    def method_of(self, program: ExportedProgram) -> Method:
        source = self._source_of(program)
        if source is None:
            return self.method_from(program)
        is_edited = source.program is not program or source.graph != str(program.graph)
        return replace(source.method, is_edited=is_edited)

    def method_from(self, program: ExportedProgram) -> Method:
        """Takes the program itself for the model."""
        if program.example_inputs is None:
            raise ValueError("the program has no example inputs")
        args, kwargs = program.example_inputs
        module, inputs = twin(program.module()), cloned((*args, *kwargs.values()))
        options = self._spelled_options({"dynamic_shapes": dynamic_shapes_of(program, inputs)})
        method = Method(module, inputs, list(kwargs), options, _user_inputs(program))
        return replace(method, is_quantized_already=_is_quantized(module))

    def _source_of(self, program: ExportedProgram) -> _Export | None:
        """The export that made this program, or else one that computes the same."""
        finished = [each for each in reversed(self._exports) if each.program is not None]
        finished.sort(key=lambda each: each.program is not program)
        if finished and finished[0].program is program and finished[0].graph == str(program.graph):
            return finished[0]
        return next((each for each in finished if _computes_the_same(each, program)), None)

    def _before_pt2e(self, prepared: _Prepared, method: Method) -> Method:
        if prepared.source is None:
            return method
        source, calibration = prepared.source.method, prepared.calibration
        if prepared.versions is not None:
            if prepared.versions != _versions(prepared.source.original):
                self.notes.add("Training cannot be repeated, so the model is the result of convert_pt2e.")
                return method
            self.notes.add("The script prepares for training but trains nothing, so fix only calibrates.")
            source = replace(source, model=twin(source.model).eval())
            quantizer = calibration.quantizer.replace("is_qat=True", "is_qat=False")
            calibration = replace(calibration, quantizer=quantizer)
        return replace(method, **_origin(replace(source, calibration=calibration)))

    def _spelled_options(self, options: dict[str, Any]) -> str:
        given = (name for name in _OPTIONS if options.get(name))
        return "".join(f", {name}={self.speller.expression(options[name], name)}" for name in given)

    def _spelled_quantize_calls(self, model: nn.Module) -> list[str]:
        paths, calls = {part: path for path, part in model.named_modules()}, []
        for part, config, names in self._quantize_calls:
            if part in paths:
                target = f"model.get_submodule({paths[part]!r})" if paths[part] else "model"
                choice = "" if names is None else f", lambda _, name: name in {names!r}"
                choice = ", None" if config.startswith(("FqnToConfig", "ModuleFqnToConfig")) else choice
                calls.append(f"quantize_({target}, {config}{choice})")
        return calls


def dynamic_shapes_of(program: ExportedProgram, inputs: Inputs) -> Any:
    """What gives an export of `program.module()` the program's own range of sizes."""

    def dimension(size: Any) -> Any:
        bounds = size.node.shape_env.bound_sympy(size.node.expr)
        bounds = program.range_constraints.get(size.node.expr, bounds)
        largest = int(bounds.upper) if bounds.upper.is_Integer else None
        return Dim.DYNAMIC(min=int(bounds.lower) or None, max=largest)

    values = (node.meta.get("val") for node in _user_inputs(program))
    sizes = (enumerate(getattr(value, "shape", ())) for value in values)
    shapes = [{n: dimension(size) for n, size in each if type(size) is not int} or None for each in sizes]
    return pytree.tree_unflatten(shapes, pytree.tree_structure(inputs)) if any(shapes) else None


def _user_inputs(program: ExportedProgram) -> list[fx.Node]:
    return [node for node, spec in input_specs(program).items() if spec.target is None]


def _origin(method: Method) -> dict[str, Any]:
    names = ("model", "quantize_calls", "tables", "calibration", "is_quantized_already")
    return {name: getattr(method, name) for name in names}


def _versions(model: nn.Module) -> list[int]:
    return [each._version for each in model.parameters()]


def _is_quantized(model: nn.Module) -> bool:
    graphs = (part.graph for part in model.modules() if isinstance(part, fx.GraphModule))
    has_operators = any("dequantize" in str(node.target) for graph in graphs for node in graph.nodes)
    return has_operators or any(type(each).__module__.startswith("torchao") for each in model.parameters())


def _is_alike(source: _Export, module: nn.Module, method: Method) -> bool:
    return _agrees(source, lambda: method.call(twin(module), cloned(source.method.inputs)))


def _computes_the_same(source: _Export, program: ExportedProgram) -> bool:
    return _agrees(source, lambda: Execution(program)(pytree.tree_leaves(source.method.inputs)))


def _agrees(source: _Export, compute: Any) -> bool:
    try:
        with isolated():
            want = source.method.call(twin(source.exported), cloned(source.method.inputs))
        with isolated():
            return score([want], [compute()]).sqnr >= _SAME
    except Exception:  # other inputs, so another model
        return False
