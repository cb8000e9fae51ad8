"""Runs the passes of `passlens-cli` on a program in memory."""

import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import torch
from torch.export import ExportedProgram

from passlens._programs import Error, Options, Passes, find, pass_arguments


class PassWarning(UserWarning):
    """A finding of a pass that is a warning or an error."""


def run(program: ExportedProgram, passes: Passes, options: Options | None = None) -> ExportedProgram:
    """Returns `program` rewritten by `passes`, and leaves the original as it is.

    `options` maps "PASS.OPTION" to a bool. What the passes find becomes a `PassWarning`.
    """
    if not isinstance(program, ExportedProgram):
        raise TypeError(f"run() takes what torch.export.export returns, not a {type(program).__name__}")
    if not passes:
        raise ValueError("run() needs at least one pass")
    cli = find("passlens-cli")
    with tempfile.TemporaryDirectory(prefix="passlens-") as folder:
        before, after = Path(folder, "before.pt2"), Path(folder, "after.pt2")
        torch.export.save(program, before)
        command = [cli, "run", str(before), *pass_arguments(passes, options), "--json", "-o", str(after)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        complaints = done.stderr.replace(f"{before}: ", "").replace("passlens-cli: ", "").strip()
        if done.returncode != 0:
            raise Error(complaints or f"{cli} ended with status {done.returncode}")
        found = [
            f"{each['severity']}: {each['node']}: {each['message']} [{each['rule']}]"
            for each in json.loads(done.stdout)["findings"]
            if each["severity"] != "note"
        ]
        for message in [*complaints.splitlines(), *found]:
            warnings.warn(message, PassWarning, stacklevel=2)
        return torch.export.load(after)
