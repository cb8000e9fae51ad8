"""Runs passes on a program in memory: those of `passlens-cli`, and Python functions."""

import json
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

from passlens._programs import Error, Options, find, pass_arguments
from passlens._python_pass import PythonPass, name_of, program_after
from passlens._recording import note_rewrite

AnyPasses = str | PythonPass | Sequence[str | PythonPass]


class PassWarning(UserWarning):
    """A finding of a pass that is a warning or an error."""


def run(program: ExportedProgram, passes: AnyPasses, options: Options | None = None) -> ExportedProgram:
    """Returns `program` rewritten by `passes`, and leaves the original as it is.

    A pass is a name, or a function that changes a `GraphModule`. `options` maps "PASS.OPTION" to a bool.
    What the passes find becomes a `PassWarning`.
    """
    if not isinstance(program, ExportedProgram):
        raise TypeError(f"run() takes what torch.export.export returns, not a {type(program).__name__}")
    if not passes:
        raise ValueError("run() needs at least one pass")
    stages = list(_stages([passes] if isinstance(passes, str) or callable(passes) else passes))
    for stage, settings in zip(stages, _options_by_stage(stages, options or {}), strict=True):
        if isinstance(stage, str):
            label, result = stage, _run_named(program, stage, settings)
        else:
            label, result = name_of(stage), program_after(stage, program)
        note_rewrite(program, result, label)
        program = result
    return program


def _stages(passes: Sequence[str | PythonPass]) -> Iterator[str | PythonPass]:
    """Names that follow one another are joined, so that the program is saved once for them all."""
    for each in passes:
        if not isinstance(each, str) and not callable(each):
            raise TypeError(f"a pass is a name or a function, not a {type(each).__name__}")
    for are_names, group in groupby(passes, lambda each: isinstance(each, str)):
        members = list(group)
        yield from [",".join(map(str, members))] if are_names else members


def _options_by_stage(stages: list[str | PythonPass], options: Options) -> list[Options]:
    """An option that no stage has goes to all of them, so that `passlens-cli` says what is wrong with it."""
    named = [stage for stage in stages if isinstance(stage, str)]
    if options and not named:
        raise ValueError("options are for named passes, and there are only functions")
    if not options or len(named) == 1:
        return [options] * len(stages)
    listed = {each["name"]: each for each in json.loads(_call("passes", "--json").stdout)["passes"]}

    def expanded(names: list[str]) -> set[str]:
        known = [listed[name] for name in map(str.strip, names) if name in listed]
        return {each["name"] for each in known}.union(*(expanded(each["stages"]) for each in known))

    def has(stage: Any, setting: str) -> bool:
        owner, _, option = setting.partition(".")
        shared = expanded([owner]) & expanded(stage.split(",")) if isinstance(stage, str) else set()
        return any(each["name"] == option for name in shared for each in listed[name]["options"])

    return [
        {
            key: on
            for key, on in options.items()
            if has(stage, key) or not any(has(each, key) for each in named)
        }
        for stage in stages
    ]


def _call(*arguments: str, hiding: str = "") -> "subprocess.CompletedProcess[str]":
    """`hiding` is a temporary file, whose name would mean nothing in a message."""
    cli = find("passlens-cli")
    done = subprocess.run(
        [cli, *arguments], capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    done.stderr = done.stderr.replace(hiding and f"{hiding}: ", "").replace("passlens-cli: ", "").strip()
    if done.returncode != 0:
        raise Error(done.stderr or f"{cli} ended with status {done.returncode}")
    return done


def _run_named(program: ExportedProgram, names: str, options: Options) -> ExportedProgram:
    find("passlens-cli")  # before the weights are written
    with tempfile.TemporaryDirectory(prefix="passlens-") as folder:
        before, after = str(Path(folder, "before.pt2")), str(Path(folder, "after.pt2"))
        torch.export.save(program, before)
        done = _call("run", before, *pass_arguments(names, options), "--json", "-o", after, hiding=before)
        found = [
            f"{each['severity']}: {each['node']}: {each['message']} [{each['rule']}]"
            for each in json.loads(done.stdout)["findings"]
            if each["severity"] != "note"
        ]
        for message in [*done.stderr.splitlines(), *found]:
            warnings.warn(message, PassWarning, stacklevel=3)
        return torch.export.load(after)
