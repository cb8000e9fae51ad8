"""Completes the `error` of a stage: finds its line by shrinking the program, and tries cures."""

import logging
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import fx
from torch._subclasses import FakeTensor
from torch.utils import _pytree as pytree

from passlens._cures import Cure, cure
from passlens._execution import cloned, is_fused, operator_name
from passlens._recording import traces
from passlens._recording.failures.place import causes
from passlens._recording.failures.replay import Replay, quietly
from passlens._recording.failures.summary import WHILE_TRACED, summary_of
from passlens._recording.failures.tracing import why_untraceable
from passlens._recording.failures.writes import first_write, shared_write
from passlens._recording.findings import first_line
from passlens._recording.model.copies import weight_bits
from passlens._recording.model.sites import assignment_of
from passlens._recording.model.user_model import UserModel
from passlens._recording.progress import Progress
from passlens._recording.runtime.process import CannotRunHere, Process
from passlens._repro.cutting import cut, tidy
from passlens._repro.halving import halve
from passlens._repro.selection import layers_of

_SECONDS = 60  # of processor time, for the shrinking and again for the cures
_FEW = 4  # nodes. More than these do not point anywhere.

_log = logging.getLogger("passlens")


class Failure(NamedTuple):
    error: BaseException
    stage: str  # the innermost pass that threw
    record: dict[str, Any]  # that stage's `error`, which has not been written yet
    node: fx.Node | None  # the user's node that the exception names
    track: Any  # of the model


class _Candidate(NamedTuple):
    cure: Cure
    summary: str | None = None  # of the failure, if this cure helps
    in_float: bool = False
    culprit: fx.Node | None = None  # if this cure helps, and no other node is known


def stale_tensors(model: torch.nn.Module) -> list[tuple[torch.nn.Module, str]]:
    """The attributes in which an earlier export has left a fake tensor."""
    return [
        (part, name)
        for part in model.modules()
        for name, value in (*vars(part).items(), *part._buffers.items())
        if any(isinstance(leaf, FakeTensor) for leaf in pytree.tree_leaves(value))
        if name not in ("_buffers", "_parameters", "meta")
    ]


class Inquiry:
    def __init__(self, failure: Failure, model: UserModel, replay: Replay, process: Process) -> None:
        self._failure, self._model, self._replay, self._process = failure, model, replay, process
        self._text = "\n".join(f"{type(each).__name__}: {each}" for each in causes(failure.error))
        self._progress = Progress(f"looking into the failure of {failure.stage}")

    def complete(self) -> None:
        record, node = self._failure.record, self._failure.node
        named = [each for each in self._model.stale if re.search(f"[Ff]ake|{re.escape(each[1])}", self._text)]
        if named:
            part, name = named[0]
            record["rule"] = "stale-tensor"
            record["summary"] = f"An earlier export left a fake tensor in the attribute {name} of the model."
            record["remedy"] = f"Export a fresh copy of the model, or compute {name} in each call of forward."
            if trace := assignment_of(part, name):
                record["trace"] = trace
            return
        if (omission := self._model.omission) and "scale" in self._text:
            record |= {key: omission[key] for key in ("remedy", "trace")} | {"summary": omission["message"]}
            return
        record.setdefault("summary", self._summary(node)[0])  # in case the rest is interrupted
        is_general = record["summary"] == self._summary(node)[0]
        with quietly():
            if node is None and self._blames_shared_write():
                return
            if node is None and (node := self._shrink()) is not None:
                record.pop("node", None)
                record |= {"origin": node.name, "trace": traces.trace_of(node) or record.get("trace")}
            summary, remedy = self._summary(node)
            record["remedy"] = record.get("remedy") or remedy
            record["summary"] = summary if is_general else record["summary"]
            self._try_cures(node)
            if record["summary"] == WHILE_TRACED:
                record |= why_untraceable(self._model, self._failure.error)

    def _blames_shared_write(self) -> bool:
        if self._replay.start is None or (write := shared_write(self._replay.start)) is None:
            return False
        try:
            self._replay.run(write.apart)
        except Exception as error:
            if self._kind_of(error) == self._kind_of(self._failure.error):
                return False
        remedy = "Give each buffer a tensor of its own, with clone(), or use only one name for it."
        if write.is_constant:  # a plain Python object, such as a cache, holds the buffer too
            remedy = "Reach the buffer only through its module, or export with strict=True."
        self._failure.record.update(
            summary=f"This line writes to memory that {' and '.join(write.paths[:3])} share. "
            f"{self._failure.stage} cannot handle the same tensor under two names.",
            remedy=remedy,
            origin=write.writer.name,
            trace=traces.trace_of(write.writer) or self._failure.record["trace"],
        )
        return True

    def _summary(self, node: fx.Node | None) -> tuple[str, str | None]:
        return summary_of(self._text, self._failure.stage, operator_name(node) if node else None)

    def _shrink(self) -> fx.Node | None:
        program, inputs, started = self._replay.start, self._model.example, time.process_time()
        if program is None or inputs is None:
            return None
        kind, confirmed = self._kind_of(self._failure.error), []

        def fails(layers: list[fx.Node]) -> bool:
            if time.process_time() - started > _SECONDS:
                return False
            self._progress.note(f"trying {len(layers)} operators")
            try:
                part = cut(program, layers, inputs)
            except Exception:  # a part that cannot stand alone shows nothing
                return False
            try:
                self._replay.run(part)
            except Exception as error:
                if self._kind_of(error) == kind:
                    confirmed.append(layers)
                    return True
            return False

        layers = layers_of(program)
        found = halve(layers, fails)
        if not 0 < len(found) <= _FEW or not (confirmed or fails(found)):
            return None
        operators = {node.target for node in found}
        if (others := [node for node in layers if node.target not in operators]) and fails(others):
            return None  # any program fails
        return max(reversed(found), key=lambda node: (not is_fused(node), bool(traces.trace_of(node))))

    def _kind_of(self, error: BaseException) -> str:
        """Is equal for the same fault in a program and in a part of it."""
        innermost = error
        while innermost.__cause__ is not None:
            innermost = innermost.__cause__
        return type(innermost).__name__ + re.sub(r"\w*\d\w*", "", first_line(innermost))[:40]

    def _try_cures(self, node: fx.Node | None) -> None:
        record, started = self._failure.record, time.process_time()
        for candidate in self._candidates(node):
            if time.process_time() - started + self._replay.seconds > 2 * _SECONDS:
                return
            self._progress.note(f"trying the cure {candidate.cure.kind}")
            try:
                note = self._outcome(
                    self._replay.run_with(candidate.cure, self._model, in_float=candidate.in_float)
                )
            except Exception as error:
                _log.debug("passlens: %s does not help", candidate.cure.kind, exc_info=True)
                if candidate.cure.kind == "skip-ir-check" and not record["remedy"]:
                    why = summary_of(str(error), "", None)[0] if "variants" in str(error) else None
                    record["remedy"] = (
                        "Write this line with other operators. _check_ir_validity=False was tried, and "
                        f"does not help: {why or first_line(error) + '.'}"
                    )
                continue
            record["summary"], record["remedy"] = candidate.summary or record["summary"], None
            if node is None and candidate.culprit and (trace := traces.trace_of(candidate.culprit)):
                record |= {"origin": candidate.culprit.name, "trace": trace}
            record["cure"] = candidate.cure.as_json() | {"tried": {"note": note}}
            return

    def _candidates(self, node: fx.Node | None) -> Iterator[_Candidate]:
        """Any cure that could apply. Trying it decides."""
        replay, export = self._replay, self._model.export
        if replay.prepares and replay.start is not None:
            summary = f"{self._failure.stage} cannot handle the call that checks the module's inputs."
            yield _Candidate(cure("skip-guards"), summary)
        if export is not None and not self._model.was_converted and not self._model.quantizer:
            model = export.model
            if "grad" in self._text and any(each.requires_grad for each in model.parameters()):
                summary = "The model writes a value that needs a gradient into a buffer or an input."
                writer = first_write(replay.start) if replay.start else None
                yield _Candidate(cure("freeze-weights"), summary, culprit=writer)
            if any(part.training for part in model.modules()) and "Constraints violated" not in self._text:
                yield _Candidate(
                    cure("eval-mode"), "The model is in training mode, and fails only in that mode."
                )
            if self._model.float_layers and replay.lowers:
                layers = self._model.float_layers
                if any(isinstance(part, torch.nn.Embedding) for part in layers):
                    yield _Candidate(cure("fuse-tables"), "A quantized table was not fused into its kernel.")
                bits = 4 if min(map(weight_bits, layers)) <= 4 else 8
                summary = "The backend does not take layers with this quantize_ config, and nor does the CPU."
                yield _Candidate(cure("quantize-linears", bits=bits), summary, in_float=True)
        if replay.lowers and replay.start is not None:
            if replay.lowers_in_two_calls:
                yield _Candidate(cure("lower-in-one-call"))
            if "SpecViolationError" in self._text:
                yield _Candidate(cure("skip-ir-check"))
            if node is not None and "xnnpack" in self._failure.record["traceback"]:
                yield _Candidate(cure("keep-on-cpu", operators=[operator_name(node)]))

    def _outcome(self, result: Any) -> str:
        """Raises if the program does not run."""
        if not hasattr(result, "executorch_program"):
            return "With it, this step succeeds."
        try:
            if self._model.example is not None:
                inputs = [tidy(each) for each in cloned(self._model.example)]
                if error := self._process.run(result, self._replay.method, [inputs], seconds=_SECONDS).error:
                    raise RuntimeError(f"the runtime then fails with {error.splitlines()[0]}")
                return "With it, the program builds and runs."
        except CannotRunHere:
            pass
        return "With it, the program builds."
