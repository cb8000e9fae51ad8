"""The user's model behind one track: how it was exported, what it computes in float, and its inputs."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import torch
from torch import fx, nn
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from passlens._execution import Execution, as_it_is, cloned, input_specs
from passlens._recording.findings import Finding, first_line
from passlens._recording.model.copies import copy_of, runnable_copy_of
from passlens._recording.model.inputs import Inputs, choose
from passlens._recording.settings import Settings
from passlens._recording.sizes.declared import Declared
from passlens._recording.traces import trace_of


class Export(NamedTuple):
    model: nn.Module
    again: Callable[..., ExportedProgram]  # exports another model in the same way, but for any keywords
    example: tuple[Any, Any]  # the arguments and the keywords


class UserModel:
    def __init__(self, settings: Settings, inputs: Any = None) -> None:
        self.example: list[Any] | None = None if inputs is None else pytree.tree_leaves(inputs)
        self.export: Export | None = None  # the first
        self.is_reexported = False  # whether the latest export was of a graph made from that
        self.first: ExportedProgram | None = None  # as it was first seen, if anything is executed
        self.reference: nn.Module | None = None  # in float
        self.float_layers: dict[nn.Module, nn.Module] = {}  # by what `quantize_` made of them
        self.calibration: list[Any] = []
        self.declared: list[Declared] = []  # by the latest export
        self.frozen: set[tuple[int, int]] = set()  # the inputs and dimensions that have been reported
        self.buffers: dict[str, int] = {}  # the address of each that the first program uses
        self.empty_buffers: set[str] = set()  # those that were all zero when PT2E prepared the model
        self.uses: dict[str, str | None] = {}  # the trace of each one's first use there
        self.guards: list[Any] = []  # on its dynamic sizes, since the latest export
        self.stale: list[
            tuple[nn.Module, str]
        ] = []  # the attributes that held fake tensors at the latest export
        self.quantizer = ""  # the name of its class
        self.was_converted = self.was_trained = False  # by convert_pt2e, and after prepare_qat_pt2e
        self.has_quantization = False  # whether PT2E's latest result has observers or quantize calls
        self.conversion = ""  # the trace of the call of convert_pt2e
        self.was_built = False
        self.omission: Finding | None = None  # in what convert_pt2e was given
        self.reported_sqnr: float | None = None  # of a loss that a finding has already named
        self.is_good_with_same_choices = False  # once quantized, if topk and its like choose as in float
        self._settings = settings
        self._has_own_inputs = inputs is not None
        self._structure: Any = None  # of the reference's arguments and keywords

    def in_float(self) -> "UserModel":
        """The same model, as it was before PT2E."""
        twin = copy.copy(self)
        twin.calibration, twin.quantizer, twin.omission, twin.reported_sqnr = [], "", None, None
        twin.is_reexported = twin.was_converted = twin.has_quantization = twin.was_built = False
        twin.is_good_with_same_choices = False
        return twin

    def note_program(self, program: ExportedProgram) -> None:
        if program.example_inputs is not None and not self._has_own_inputs:
            self.example = pytree.tree_leaves(program.example_inputs)
        if self.first is None and self._settings.executes:
            self.first = as_it_is(program)
        if not self.buffers:
            specs = input_specs(program).items()
            self.uses = {s.target: trace_of(next(iter(n.users))) for n, s in specs if s.target and n.users}
            plain = {
                path: b
                for path, b in program.named_buffers()
                if path in self.uses and type(b) is torch.Tensor
            }
            self.buffers = {path: b.data_ptr() for path, b in plain.items() if b.layout == torch.strided}

    def note_export(self, export: Export, float_layers: dict[nn.Module, nn.Module]) -> None:
        """Comes before the export, which may leave fake tensors in the model."""
        model = export.model
        self.is_reexported = self.export is not None and isinstance(model, fx.GraphModule)
        if self.is_reexported:
            return
        # A later export is of a wrapper around this track's graph, or follows one that failed.
        graphs = [part for part in model.modules() if isinstance(part, fx.GraphModule)] if self.first else []
        substitutes = dict.fromkeys(graphs, self.reference) if self.reference else {}
        is_known = not graphs or (len(graphs) == 1 and self.reference is not None)
        self.export, self.float_layers, self.reference, self._structure = export, float_layers, None, None
        if self._settings.executes and is_known:
            with suppress(Exception):  # a model that cannot be copied is stood in for by its first graph
                self.reference = copy_of(model, float_layers | substitutes)
        if graphs:
            self.first = None

    def note_exported(self, program: ExportedProgram) -> None:
        if self._structure is None:
            self._structure = program.call_spec.in_spec

    def inputs_for(
        self, placeholders: list[fx.Node], method: str | None = None, largest: list[list[int]] | None = None
    ) -> Inputs | None:
        """Takes the placeholders of a graph's own inputs, and their largest shapes.

        None without an example.
        """
        if self.example is None:
            return None
        samples, example = self._settings.samples, cloned(self.example)
        return choose(samples, self.calibration, example, placeholders, method, largest)

    @property
    def name(self) -> str:
        """Of what `calls` runs."""
        return "the model" if self._is_eager() else "the first graph"

    def calls(
        self,
        starts: Mapping[str, torch.Tensor] | None = None,
        *,
        substitutes: Mapping[nn.Module, nn.Module] | None = None,
        in_eval_mode: bool = False,
    ) -> "Reference":
        """A fresh copy of the float model. `starts` are the first values of buffers, by their paths."""
        if not self._is_eager():
            if self.first is None:
                raise LookupError("its model was not seen")
            return Reference(Execution(self.first, cloned(dict(starts or {}))))
        assert self.reference is not None
        model = runnable_copy_of(self.reference, substitutes)
        for path, buffer in model.named_buffers():
            if starts and path in starts and starts[path].shape == buffer.shape:
                buffer.copy_(starts[path])
        for part in model.modules() if in_eval_mode else ():
            part.training = False

        def call(inputs: list[Any]) -> list[Any]:
            args, kwargs = pytree.tree_unflatten(cloned(inputs), self._structure)
            return list(cloned(pytree.tree_leaves(model(*args, **kwargs))))

        return Reference(call, model)

    def refusal(self, inputs: list[Any]) -> str | None:
        """Why the float model does not take these inputs, if it does not."""
        try:
            self.calls(in_eval_mode=self.was_trained).call(inputs)
        except Exception as error:  # whatever the model raises
            return first_line(error)
        return None

    def _is_eager(self) -> bool:
        return self.reference is not None and self._structure is not None


class Reference(NamedTuple):
    call: Callable[[list[Any]], list[Any]]  # state carries over from call to call
    model: nn.Module | None = None
