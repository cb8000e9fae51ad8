"""A finding as the file has it, and the user's source line that goes with it."""

import functools
import os
import re
import sysconfig
from collections.abc import Iterable
from typing import Any

import torch
from torch import fx

Finding = dict[str, Any]

_FRAME = re.compile(r'File "([^"]+)", line (\d+)')
_TORCH, _PASSLENS = os.path.dirname(torch.__file__), os.path.dirname(os.path.dirname(__file__))


def finding(rule: str, severity: str, message: str, remedy: str, **place: str | None) -> Finding:
    """`place` holds any of `node`, `origin` and `source`."""
    known = {key: value for key, value in place.items() if value}
    return {"rule": rule, "severity": severity, "message": message, "remedy": remedy, **known}


def source_of(node: fx.Node) -> str | None:
    return source_in(node.meta.get("stack_trace"))


def source_in(trace: str | None) -> str | None:
    """The innermost frame outside PyTorch, or else the innermost frame."""
    frames = [(file, int(line)) for file, line in _FRAME.findall(trace or "")]
    return users_line(frames) or (_spelled(*frames[-1]) if frames else None)


def users_line(frames: Iterable[tuple[str, int | None]]) -> str | None:
    """Takes files and lines, with the innermost last."""
    return next((_spelled(*frame) for frame in reversed(list(frames)) if _is_users(frame[0])), None)


def _spelled(file: str, line: int | None) -> str:
    return f"{os.path.basename(file)}:{line}"


@functools.cache
def _is_users(file: str) -> bool:
    if file.startswith((_TORCH + os.sep, _PASSLENS + os.sep, "<frozen", "<passlens", "<eval_with_key")):
        return False
    is_installed = "site-packages" in file or "dist-packages" in file
    return is_installed or not file.startswith(sysconfig.get_path("stdlib"))
