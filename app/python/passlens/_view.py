"""Opens the window on a graph in memory."""

import copy
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from passlens._programs import Error, Options, find, pass_arguments


def _file_for(graph: Any, stem: Path) -> Path:
    if isinstance(graph, (str, os.PathLike)):
        return Path(graph).resolve(strict=True)
    # Opening a file needs no PyTorch.
    import torch
    from torch.export import ExportedProgram

    from passlens._recording import record_one
    from passlens._recording.subjects import subjects_of

    if isinstance(graph, ExportedProgram) and graph.dialect in ("TRAINING", "ATEN"):
        torch.export.save(graph, stem.with_suffix(".pt2"))
        return stem.with_suffix(".pt2")
    if not subjects_of(graph):
        raise TypeError(f"a {type(graph).__name__} holds no graph. Export it with torch.export.export first")
    # PyTorch saves no other kind of graph, but a recording holds any.
    record_one(stem.with_suffix(".passlens"), graph, stem.name)
    return stem.with_suffix(".passlens")


def _recording_of(graph: Any, passes: list[Any], options: Options | None, path: Path) -> Path:
    """The window cannot call Python, so the passes run here, and the window gets their results."""
    from torch import fx
    from torch.export import ExportedProgram

    from passlens._python_pass import module_after, name_of
    from passlens._recording import record, snapshot
    from passlens._run import run

    with record(path):
        if isinstance(graph, ExportedProgram):
            run(graph, passes, options)
        elif isinstance(graph, fx.GraphModule) and all(map(callable, passes)):
            graph = copy.deepcopy(graph)
            snapshot(graph, "(input)")
            for function in passes:
                graph = module_after(function, graph)
                snapshot(graph, name_of(function))
        else:
            raise TypeError(
                "with a function among the passes, view() takes an ExportedProgram, or a GraphModule if all "
                f"passes are functions. It got a {type(graph).__name__}"
            )
    return path


def view(
    program: Any,
    other: Any = None,
    *,
    passes: str | Callable[[Any], Any] | Sequence[str | Callable[[Any], Any]] = (),
    options: Options | None = None,
    block: bool = False,
    screenshot: str | os.PathLike[str] | None = None,
) -> "subprocess.Popen[bytes]":
    """Opens the window on an `ExportedProgram`, `GraphModule`, `Graph`, program manager or file.

    `passes` are names or functions, as for `run()`. With `other`, it compares the two graphs.

    It returns at once, and the window outlives this script. With `block`
    it waits until the window is closed, and with `screenshot` until that picture of the window is saved.
    """
    listed: list[Any] = [passes] if isinstance(passes, str) or callable(passes) else list(passes)
    has_function = not all(isinstance(each, str) for each in listed)
    if has_function and other is not None:
        raise ValueError("view() either compares two graphs or runs functions on one")
    command = [find("passlens"), *([] if has_function else pass_arguments(listed, options))]
    if screenshot is not None:
        command.append(f"--screenshot={os.fspath(screenshot)}")
    waits = block or screenshot is not None
    graphs = {"program": program} if other is None else {"before": program, "after": other}
    folder = Path(tempfile.mkdtemp(prefix="passlens-"))
    try:
        if has_function:
            command.append(str(_recording_of(program, listed, options, folder / "program.passlens")))
        else:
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
