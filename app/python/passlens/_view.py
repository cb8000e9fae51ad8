"""Opens the window on a graph in memory."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

from passlens._programs import Error, Options, Passes, find, pass_arguments
from passlens._recording import record_one
from passlens._recording.subjects import subjects_of


def _file_for(graph: Any, stem: Path) -> Path:
    if isinstance(graph, (str, os.PathLike)):
        return Path(graph).resolve(strict=True)
    if isinstance(graph, ExportedProgram) and graph.dialect in ("TRAINING", "ATEN"):
        torch.export.save(graph, stem.with_suffix(".pt2"))
        return stem.with_suffix(".pt2")
    if not subjects_of(graph):
        raise TypeError(f"a {type(graph).__name__} holds no graph. Export it with torch.export.export first")
    # PyTorch saves no other kind of graph, but a recording holds any.
    record_one(stem.with_suffix(".passlens"), graph, stem.name)
    return stem.with_suffix(".passlens")


def view(
    program: Any,
    other: Any = None,
    *,
    passes: Passes = (),
    options: Options | None = None,
    block: bool = False,
    screenshot: str | os.PathLike[str] | None = None,
) -> "subprocess.Popen[bytes]":
    """Opens the window on an `ExportedProgram`, `GraphModule`, `Graph`, program manager or file.

    With `other`, it compares the two. It returns at once, and the window outlives this script. With `block`
    it waits until the window is closed, and with `screenshot` until that picture of the window is saved.
    """
    command = [find("passlens"), *pass_arguments(passes, options)]
    if screenshot is not None:
        command.append(f"--screenshot={os.fspath(screenshot)}")
    waits = block or screenshot is not None
    graphs = {"program": program} if other is None else {"before": program, "after": other}
    folder = Path(tempfile.mkdtemp(prefix="passlens-"))
    try:
        command += [str(_file_for(graph, folder / name)) for name, graph in graphs.items()]
        process = subprocess.Popen(
            [sys.executable, "-I", str(Path(__file__).with_name("_window_keeper.py")), str(folder), *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE if waits else None,
            start_new_session=not waits,  # so that Ctrl+C in the script leaves the window open
        )
    except BaseException:
        shutil.rmtree(folder)
        raise
    if not waits:
        threading.Thread(target=process.wait, daemon=True).start()
        return process
    complaints = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode != 0:
        raise Error(
            complaints.removeprefix("passlens: ") or f"the window ended with status {process.returncode}"
        )
    return process
