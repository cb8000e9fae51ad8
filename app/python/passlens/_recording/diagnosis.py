"""What the recorder looks into beyond the graph: exports, quantization, failures and the built program."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from torch import fx, nn
from torch.export import ExportedProgram

from passlens._cures import Cure
from passlens._execution import as_it_is, is_random, isolated, user_inputs
from passlens._recording import built, traces
from passlens._recording.calls import BUILD, CONVERT, Call, Kind
from passlens._recording.drafts import draft_guesses
from passlens._recording.examination import Examination
from passlens._recording.failures.inquiry import Failure, Inquiry, stale_tensors
from passlens._recording.failures.preparation import FailureHook, calibration_failure
from passlens._recording.failures.replay import quietly
from passlens._recording.findings import Finding, check_line, finding
from passlens._recording.model.copies import FloatLayers
from passlens._recording.model.inputs import Calibration, fits
from passlens._recording.model.merged_inputs import merged_inputs
from passlens._recording.model.training import prepared_in_training
from passlens._recording.model.user_model import Export
from passlens._recording.npu import vela
from passlens._recording.npu.device import DeviceCheck
from passlens._recording.npu.instructions import OtherProgram
from passlens._recording.npu.tosa import TosaGraphs
from passlens._recording.outputs.verdict import figures
from passlens._recording.quantization import omissions
from passlens._recording.quantization.graph_study import GraphStudy
from passlens._recording.quantization.layers import find_layers, float_nodes
from passlens._recording.quantization.module_study import ModuleStudy
from passlens._recording.quantization.ranking import Study, rank
from passlens._recording.runtime.buffers import buffer_findings, empty_buffers, unshared_buffers
from passlens._recording.runtime.process import Process
from passlens._recording.runtime.trial import Method, Trial
from passlens._recording.settings import Settings
from passlens._recording.sizes.accepted import planned_shapes, size_findings
from passlens._recording.sizes.declared import declared_sizes
from passlens._recording.sizes.guards import frozen_sizes
from passlens._recording.subjects import Subject
from passlens._recording.track import Track
from passlens._recording.writer import Writer

_REBUILD_SECONDS = 60  # a lowering that took longer is not repeated to try a cure
_KEPT_FOR_CURES = 1 << 28  # bytes of float weights, where nothing but a failure would need them


class Diagnosis:
    def __init__(self, writer: Writer, settings: Settings, note_failure: Callable[..., None]) -> None:
        self._writer = writer
        self._note_failure = note_failure
        self._settings = settings
        self._process = Process()
        self._listening = ExitStack()  # to calibrations
        self._refusal: tuple[Track, str] | None = None  # why the device's run is not of the latest program
        self.float_layers = FloatLayers() if settings.executes else FloatLayers(_KEPT_FOR_CURES)
        self.tosa = TosaGraphs()
        self.dims_with_minimum: set[str] = set()

    def close(self) -> None:
        self._listening.close()
        self._process.close()
        if self._settings.device is not None and not self._settings.device_fits:
            self._refuse_device()

    def before(self, call: Call, *, is_outermost: bool) -> None:
        for key, track in call.tracks.items():
            model, subject = track.model, call.subjects.get(key)
            if call.kind is Kind.EXPORT and isinstance(call.argument, nn.Module):
                export = Export(call.argument, call.repeater(), call.example())
                call.is_retry = model.export is not None and model.export.model is call.argument
                model.note_export(export, self.float_layers.within(call.argument))
                if track.accuracy and not isinstance(call.argument, fx.GraphModule):
                    track.accuracy.restart()
                model.guards = []
                model.stale = stale_tensors(call.argument)
                track.replay.note_export(None)
            if subject is None:
                continue
            if is_outermost and call.kind is not Kind.EXPORT:
                track.replay.note(call, key)
            if call.name.startswith("prepare_"):
                model.was_trained |= "qat" in call.name
                model.quantizer = type([*call.args, *call.kwargs.values()][-1]).__name__
                model.empty_buffers = empty_buffers(call.argument)
                call.findings = [] if model.was_trained else prepared_in_training(subject.graph)
            if call.name == CONVERT:
                model.was_converted, model.conversion = True, traces.spelled(traces.live_frames())
                model.omission = omissions.before_conversion(
                    call.argument, model.quantizer, was_trained=model.was_trained
                )
                track.origins.mark_floats(float_nodes(subject.graph))
            if call.name == BUILD and subject.program is not None:
                model.was_built = True
                call.lowered[key] = as_it_is(subject.program) if self._settings.executes else subject.program
                if self._settings.run:
                    self._process.start()

    def rank_layers(self, call: Call, module: Any) -> None:
        """Only a graph whose weights are not folded yet has them both in float and quantized."""
        track = next(iter(call.tracks.values()))
        if call.ranking is None and track.accuracy and isinstance(module, fx.GraphModule):
            call.ranking, model = {}, track.model
            placeholders = [node for node in module.graph.nodes if node.op == "placeholder"]
            inputs, layers = model.inputs_for(placeholders), find_layers(module.graph)
            if layers and inputs is not None and fits(inputs.lists[0], placeholders):
                with isolated():
                    study = GraphStudy(module, layers, inputs.lists, model.quantizer)
                    call.ranking = self._rank(track, study, inputs.name)

    def details(self, call: Call, method: str, result: Subject) -> dict[str, Any]:
        """More keys for the stage of a call that has succeeded."""
        track = call.tracks[method]
        model = track.model
        if call.name == CONVERT or call.name.startswith("prepare_"):
            model.has_quantization = omissions.has_quantization(result.graph)
        if call.name == CONVERT:
            self.rank_layers(call, result.module)
            return (call.ranking or {}) | ({"findings": [model.omission]} if model.omission else {})
        if call.name.startswith("prepare_") and self._settings.executes and result.module is not None:
            self._listen(result.module, track)
        if not isinstance(program := result.program, ExportedProgram):
            return {"findings": call.findings or None}
        found, more = [], dict[str, Any]()
        if call.kind is Kind.EXPORT:
            model.note_exported(program)
            track.replay.note_export(program)
            shapes = call.kwargs.get("dynamic_shapes")
            model.declared = declared_sizes(call.argument, shapes, program, self.dims_with_minimum)
            found += [*draft_guesses(program), *self._export_findings(call, program)]
            more = self._rank_modules(call, track, program) | {"retry": call.is_retry or None}
        if call.kind in (Kind.EXPORT, Kind.OPAQUE):
            found += frozen_sizes(program, model)
        return more | {"findings": [*found, *(more.get("findings") or ())] or None}

    def backend_details(self, call: Call, track: Track, result: Any) -> dict[str, Any]:
        if self._settings.run and isinstance(code := getattr(result, "processed_bytes", None), bytes):
            self.tosa.note_compiled(code)
        self.tosa.latest = None
        if call.vela is None or track.latest is None:
            return {}
        return {"metrics": vela.metrics(call.vela, track.latest.graphs[0], track.origins.latest) or None}

    def build_findings(self, call: Call, method: str, manager: Any) -> dict[str, Any]:
        """For the stage of `to_executorch`. These need no run."""
        track, planned = call.tracks[method], planned_shapes(manager, method)
        found = buffer_findings(manager.exported_program(method), track.model, track.origins.of)
        found += frozen_sizes(manager.exported_program(method), track.model)
        with isolated():
            found += size_findings(manager.exported_program(method), planned, track.model, track.origins.of)
        models = {name: each.model for name, each in call.tracks.items()}
        found += unshared_buffers(manager, method, call.option("config"), models, track.origins.of)
        return {"findings": found or None}

    def note_build(self, call: Call, manager: Any) -> None:
        names = {method: track.name for method, track in call.tracks.items()}
        self._writer.line(built.line(manager, names, lambda name, node: call.tracks[name].origins.of(node)))

    def examine(self, call: Call, name: str, manager: Any) -> None:
        if not self._settings.executes or name not in call.lowered:
            return
        track, started = call.tracks[name], time.perf_counter()

        def rebuild(cure: Cure) -> Any:
            if not track.replay.lowers or track.replay.seconds > _REBUILD_SECONDS:
                return None
            with quietly():
                return track.replay.run_with(cure, track.model)

        method = Method(
            name, manager, call.lowered[name], call.option("config"), track.origins.of, rebuild, self.tosa
        )
        if self._settings.device is not None:
            self._check_device(track, method)
        if not (self._settings.run or self._settings.accuracy):
            return
        with isolated():
            examination = Examination(self._process, self._settings, track, method)
            examination.run(is_only_method=len(call.tracks) == 1)
        if examination.note or examination.findings:
            details = {
                "seconds": round(time.perf_counter() - started, 6),
                "accuracy": {"note": examination.note} if examination.note else None,
                "findings": examination.findings or None,
            }
            self._writer.stage("run", track.name, None, details)
        for line in examination.lines:
            self._writer.line(line)

    def look_into(self, failure: Failure, track: Track) -> None:
        Inquiry(failure, track.model, track.replay, self._process).complete()

    def _listen(self, prepared: fx.GraphModule, track: Track) -> None:
        def report(error: BaseException) -> None:
            if not track.model.was_converted:
                self._note_failure("calibration", prepared, lambda: calibration_failure(error, prepared))

        for hook in (
            prepared.register_forward_pre_hook(Calibration(track.model.calibration), with_kwargs=True),
            prepared.register_forward_hook(FailureHook(report), always_call=True),
        ):
            self._listening.callback(hook.remove)

    def _export_findings(self, call: Call, program: ExportedProgram) -> list[Finding]:
        if not isinstance(model := call.argument, nn.Module):
            return []
        with quietly():
            found = merged_inputs(model, program)
        if quantized := self.float_layers.within(model):
            found += omissions.skipped_layers(model, quantized, program)
        elif trace := self.float_layers.calls.get(model):
            found.append(omissions.nothing_changed(model, trace))
        return found

    def _check_device(self, track: Track, method: Method) -> None:
        try:
            check = DeviceCheck(self._settings.device_runs(), method, self._settings)
        except OtherProgram as reason:
            self._refusal = track, str(reason)
            return
        self._settings.device_fits = True
        inputs = track.model.inputs_for(user_inputs(method.emitted), method.name)
        with isolated():
            details, result, why = check.run(
                inputs.lists if inputs else [], Trial(self._process, self._settings, method)
            )
        self._writer.stage("run", track.name, None, details | {"accuracy": {"note": why}})
        self._writer.line(check_line("device", track.name, result, len(self._settings.device_runs()), why))

    def _refuse_device(self) -> None:
        track, why = self._refusal or (None, "the script built no program")
        message = f"{self._settings.device[0]} does not fit the program that was built: {why}."
        logging.getLogger("passlens").warning("passlens: %s", message)
        if track is not None:
            found = finding("not-run", "error", message, "Run the file that this script saves on the device.")
            self._writer.stage("run", track.name, None, {"findings": [found]})
            self._writer.line(check_line("device", track.name, "skipped", 0, message))

    def _rank_modules(self, call: Call, track: Track, program: ExportedProgram) -> dict[str, Any]:
        model = track.model
        is_first = model.export is not None and model.export.model is call.argument
        if not (track.accuracy and is_first and model.float_layers and model.reference is not None):
            return {}
        if (inputs := model.inputs_for(user_inputs(program))) is None or is_random(program):
            return {}
        with isolated():
            try:
                study = ModuleStudy(model, program, inputs.lists)
            except Exception:  # the model refuses an input, which the check of the built program will say
                return {}
            return self._rank(track, study, inputs.name)

    def _rank(self, track: Track, study: Study, inputs: str) -> dict[str, Any]:
        ranking = rank(study, inputs)
        track.model.is_good_with_same_choices = study.chooses and not ranking["findings"]
        if ranking["findings"]:
            track.model.reported_sqnr = study.score.sqnr
            track.is_poor = any(each["severity"] != "note" for each in ranking["findings"])
        track.loss = (study.score.samples, f"Quantization leaves {figures(study.score, inputs)}.")
        return ranking
