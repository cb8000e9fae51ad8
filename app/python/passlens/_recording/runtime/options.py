"""Tries the partitioner's option that the engine's rules propose for bfloat16 layers on the CPU."""

import json
from typing import Any

import torch
from torch.export import ExportedProgram

from passlens._cures import cure
from passlens._execution import all_nodes, delegate_of, operator_name
from passlens._judge import score
from passlens._recording.findings import first_line
from passlens._recording.outputs.verdict import GOOD
from passlens._recording.runtime.process import Process
from passlens._recording.runtime.trial import Method

_PRODUCTS = ("aten.linear.", "aten.addmm.", "aten.mm.")
_SECONDS = 60


def bfloat16_trials(method: Method, process: Process, inputs: list[Any], outputs: list[Any]) -> list[str]:
    """Lines of the recording. `outputs` are those of the script's own program in its first call."""
    products = (node for node in all_nodes(method.lowered) if operator_name(node).startswith(_PRODUCTS))
    if all(getattr(node.meta.get("val"), "dtype", None) != torch.bfloat16 for node in products):
        return []
    chosen = cure("enable-bf16")
    own = {"cures": [], "kept": True, "reason": "", "partitions": _partitions(method.lowered)}
    tried: dict[str, Any] = {"cures": [chosen.as_json()], "kept": False}
    try:
        if (built := method.rebuild(chosen)) is None:
            return []
        if len(built.buffer) == len(method.built.buffer):  # no partitioner has that option
            return []
        tried["partitions"] = _partitions(built.exported_program(method.name))
        result = process.run(built, method.name, [inputs], seconds=_SECONDS)
    except Exception as error:  # whatever the lowering raises
        tried["reason"] = f"It throws: {first_line(error)}."
    else:
        if result.error is not None:
            tried["reason"] = "The program then fails in the runtime."
        elif score([outputs], result.outputs).sqnr < GOOD:
            tried["reason"] = "The program then computes other values."
        else:
            tried |= {"kept": True, "reason": "XNNPACK then runs those layers, and the outputs agree."}
    return [json.dumps({"trial": each}) for each in (own, tried)]


def _partitions(program: ExportedProgram) -> int:
    return sum(delegate_of(node) is not None for node in all_nodes(program))
