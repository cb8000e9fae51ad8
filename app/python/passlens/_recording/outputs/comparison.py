"""Compares a built program with the user's model in float, and says why the two differ."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import fx, nn
from torch.export import ExportedProgram

from passlens._execution import (
    all_nodes,
    input_specs,
    is_random,
    operator_name,
    user_results,
    weights_of,
    written_by,
)
from passlens._judge import BEST, Score, Tolerance, compare, score
from passlens._recording.findings import Finding, finding, first_line
from passlens._recording.model.inputs import types_of
from passlens._recording.model.user_model import Reference, UserModel
from passlens._recording.outputs import verdict
from passlens._recording.outputs.divergence import (
    changed_by_export,
    changed_by_lowering,
    first_overflow,
    line_of,
)
from passlens._recording.outputs.epsilon import Substitutes, forgotten_epsilon
from passlens._recording.outputs.python_state import python_state
from passlens._recording.progress import Progress
from passlens._recording.quantization.choices import follows_a_choice
from passlens._recording.settings import Settings
from passlens._recording.sizes.guards import broken_assumption
from passlens._recording.traces import spelled, trace_of

Outputs = list[list[Any]]  # for each call

_TRAINED = (nn.modules.batchnorm._BatchNorm, nn.modules.dropout._DropoutNd)


class CannotCompare(Exception):
    """Its text completes "The program was not compared with the model, because"."""


class Comparison:
    def __init__(
        self,
        model: UserModel,
        lowered: ExportedProgram,
        settings: Settings,
        origin_of: Callable[[fx.Node], str | None],
    ) -> None:
        self._model, self._lowered, self._origin_of = model, lowered, origin_of
        nodes, written = all_nodes(lowered), set(lowered.graph_signature.buffers_to_mutate.values())
        self._starts = {path: value for path, value in weights_of(lowered).items() if path in written}
        self._is_quantized = (
            model.was_converted
            or bool(model.float_layers)
            or any("quantize" in operator_name(node) for node in nodes)
        )
        self._is_coarse = verdict.has_coarse_weights(nodes)
        dtypes = {getattr(node.meta.get("val"), "dtype", None) for node in nodes}
        self._has_float16 = torch.float16 in dtypes
        is_half = not dtypes.isdisjoint((torch.float16, torch.bfloat16))
        self._tolerance = Tolerance(max(settings.rtol, 0.1 if is_half else 1e-3), max(settings.atol, 1e-4))
        # The script may have moved the exported model to eval mode, and left the model itself as it was.
        parts = model.reference.modules() if model.reference is not None else ()
        trains = any(part.training and isinstance(part, _TRAINED) for part in parts)
        self._in_eval_mode = model.was_trained or (trains and not any("running_" in path for path in written))
        self._usual = BEST  # the worst SQNR on the inputs that the user chose
        self.overflows = False  # whether `judge` has found a float16 overflow

    def wanted(self, lists: Outputs, **options: Any) -> Outputs:
        if is_random(self._lowered):
            raise CannotCompare("the graph draws random numbers")
        progress, outputs = Progress("running the model in float"), []
        try:
            reference = self._reference(**options)
            for number, inputs in enumerate(lists):
                progress.note(f"input {number + 1} of {len(lists)}")
                outputs.append(reference.call(inputs))
        except Exception as error:  # whatever the model raises
            raise CannotCompare(f"the model fails on input {len(outputs)}: {first_line(error)}") from error
        return outputs

    def judge(
        self, lists: Outputs, name: str, in_graph: Outputs | None, in_runtime: Outputs | None
    ) -> tuple[Score, list[Finding]]:
        """The score is that of the runtime if it ran.

        Its own faults are found elsewhere, against the graph.
        """
        got = in_runtime or in_graph or []
        wanted = self.wanted(lists[: len(got)])
        if any(_kinds(a) != _kinds(b) for a, b in zip(wanted, got, strict=True)):
            raise CannotCompare("the two return other kinds of outputs")
        result = score(wanted, got)
        suspect = next((n for n, outputs in enumerate(wanted) if any(map(has_nan, outputs))), 0)
        if overflow := self._overflow(lists[suspect]):
            self.overflows = True
            return result, [overflow]
        if all(_is_nan(each) for outputs in wanted for each in outputs):
            raise CannotCompare("the model's own outputs are all NaN")
        self._usual = result.worst_sqnr
        if in_graph and in_runtime and len(in_graph) == len(got) and result.sqnr < verdict.POOR:
            own = score(wanted, in_graph)
        else:
            own = result
        if self._is_quantized:
            found = self._quantization_findings(own, lists, name, in_graph or got)
        else:
            pairs = enumerate(zip(wanted, in_graph or (), strict=False))
            found = []
            if (number := next((n for n, pair in pairs if self._differs(*pair)), None)) is not None:
                where = f"sample {number}" if len(lists) > 1 else name
                found = [self._difference(lists[number], wanted[number], (in_graph or [])[number], where)]
        if len(lists) == 1 or (found and own.worst_sample):
            state = python_state(self._reference(), self._written_buffers(), lists, self._differs)
            found = [*found * (len(lists) == 1), state] if state else found
        return result, found

    def judge_size(self, inputs: list[Any], outputs: list[Any]) -> Finding | None:
        """For an input that was made from the example."""
        [want] = self.wanted([inputs])
        where = f"an input of {', '.join(types_of(inputs))}, unlike the example"
        if overflow := self._overflow(inputs):
            return overflow | {"message": f"{overflow['message']} That is for {where}."}
        if self._is_quantized:
            is_wrong = score([want], [outputs]).sqnr < min(self._usual - 25, verdict.RUINED)
        else:
            is_wrong = self._differs(want, outputs)
        if not is_wrong:
            return None
        found = self._difference(inputs, want, outputs, where)
        if guard := broken_assumption(self._model, inputs):
            found["message"] += f" At this line the export assumed {guard.text()}, which nothing checks."
            found["remedy"] = (
                "Keep the size symbolic here: use // or math.trunc in place of int(), and torch.cond or "
                "torch.where in place of a branch."
            )
            found["trace"] = spelled(guard.frames)
        elif self._model.was_converted and self._divergence(inputs, verdict.RUINED):
            found["remedy"] = (
                "Values that grow with the size leave the range that they were quantized for. Calibrate on "
                "inputs of this size too, or use dynamic activations."
            )
        return found

    def _written_buffers(self) -> set[str]:
        """A delegate may have taken over a buffer, so the first graph counts too."""
        paths = set(self._starts)
        if (first := self._model.first) is not None:
            written = written_by(first.graph)
            paths |= {spec.target or "" for node, spec in input_specs(first).items() if node in written}
            paths |= set(first.graph_signature.buffers_to_mutate.values())
        return paths

    def _differs(self, want: list[Any], got: list[Any]) -> bool:
        if not any(compare(a, b, self._tolerance).exceeds for a, b in zip(want, got, strict=False)):
            return False
        is_half = self._tolerance.rtol >= 0.1  # which may well flip an index, or move a single element
        return not is_half or score([want], [got]).sqnr < verdict.POOR

    def _difference(self, inputs: list[Any], want: list[Any], got: list[Any], where: str) -> Finding:
        result = score([want], [got])
        how = result.change or (
            f"its SQNR is {result.sqnr:.0f} dB" if result.sqnr < BEST else "integers differ"
        )
        message = f"The program's outputs differ from those of {self._model.name} for {where}: {how}."
        if node := self._divergence(inputs, result.sqnr):
            remedy = "A pass or an edit after the export has changed this line. Look at its steps."
        else:
            if first := self._model.first:
                node = changed_by_export(
                    first, self._reference().call, inputs, min(max(result.sqnr, 0) + 40, 80)
                )
            remedy = (
                "The export has kept only the example's case of something that the model decides in "
                "Python, such as a branch, a size or a number. Compute it with tensors."
            )
        message += f" The first value that differs is that of {operator_name(node)}." if node else ""
        return finding("output-loss", "warning", message, remedy, **self._place(node))

    def _place(self, node: fx.Node | None) -> dict[str, str | None]:
        """Takes a node of the first graph, which has no root once the model has been exported again."""
        if node is None:
            return {}
        alike = (each for each in reversed(all_nodes(self._lowered)) if line_of(each) == line_of(node))
        return {"origin": next(filter(None, map(self._origin_of, alike)), None), "trace": trace_of(node)}

    def _divergence(self, inputs: list[Any], sqnr: float) -> fx.Node | None:
        first, agreeing = self._model.first, min(max(sqnr, 0) + (8 if self._is_quantized else 40), 80)
        return changed_by_lowering(first, self._lowered, inputs, agreeing) if first else None

    def _quantization_findings(self, result: Score, lists: Outputs, name: str, got: Outputs) -> list[Finding]:
        reported = self._model.reported_sqnr
        if reported is not None and result.sqnr > reported - 6:
            return []
        severity = verdict.severity_of(result, is_coarse=self._is_coarse)

        def sqnr_with(substitutes: Substitutes) -> float:
            return score(self.wanted(lists[: len(got)], substitutes=substitutes), got).sqnr

        if epsilon := forgotten_epsilon(self._model, result.sqnr, sqnr_with):
            return [
                finding(
                    "output-loss", "warning", epsilon.message, epsilon.remedy, **self._place(epsilon.node)
                )
            ]
        if severity is None and self._model.is_good_with_same_choices:
            return []
        if severity is None:
            parts = (verdict.ruined_part(each, result, user_results(self._lowered)) for each in result.ruined)
            return [found | {"origin": node and self._origin_of(node)} for found, node in parts][:1]
        node = self._divergence(lists[result.worst_sample], result.worst_sqnr)
        # After quantize_, the first graph is quantized too. No node differs unless the lowering is at fault.
        is_chosen = follows_a_choice(node) if node else bool(self._model.float_layers)
        if self._model.is_good_with_same_choices and is_chosen:
            message = (
                f"The quantized program has {verdict.figures(result, name)}, because topk, sort or argmax "
                "picks other elements than in float. With the same elements, the outputs are good."
            )
            return [finding("output-loss", "note", message, **self._place(node))]
        message = f"The quantized program is far from {self._model.name}: {verdict.figures(result, name)}."
        message += f" The first value that is about as poor is that of {operator_name(node)}." if node else ""
        remedy = "Calibrate on more real inputs, or use more bits."
        return [finding("output-loss", severity, message, remedy, **self._place(node))]

    def _overflow(self, inputs: list[Any]) -> Finding | None:
        """A model in float16 overflows just as its program does, so it is held against itself in float32."""
        first = self._model.first
        if not self._has_float16 or first is None or (node := first_overflow(first, inputs)) is None:
            return None
        with suppress(Exception):  # the model may convert to float16 itself
            [narrow], reference = self.wanted([inputs]), self._reference()
            assert reference.model is not None
            reference.model.float()

            def call(given: list[Any]) -> list[Any]:
                return reference.call([v.float() if _is_float16(v) else v for v in given])

            if (sqnr := score([call(inputs)], [narrow]).sqnr) < verdict.RUINED:
                node = changed_by_export(first, call, inputs, verdict.POOR) or node
                message = (
                    f"The values of {operator_name(node)} leave the range of float16 here. Against the same "
                    f"model in float32, the outputs have {max(sqnr, 0):.0f} dB."
                )
                remedy = "Compute this line in float32, or scale its values. float16 ends at 65504."
                return finding("output-loss", "warning", message, remedy, **self._place(node))
        return None

    def _reference(self, **options: Any) -> Reference:
        return self._model.calls(self._starts, in_eval_mode=self._in_eval_mode, **options)


def _is_nan(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and bool(value.numel()) and bool(value.isnan().all())


def has_nan(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and bool(value.isnan().any())


def _is_float16(value: Any) -> bool:
    return getattr(value, "dtype", None) == torch.float16


def _kinds(outputs: list[Any]) -> list[bool]:
    """Whether each tensor holds floats. A pass may have made the outputs int8 on purpose."""
    return [each.is_floating_point() for each in outputs if isinstance(each, torch.Tensor)]
