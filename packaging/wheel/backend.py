"""pip's build backend: scikit-build-core builds the programs, and auditwheel adds their libraries."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]

BUNDLE = "passlens/_bundle"


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        wheel = Path(folder, build.build_wheel(folder, config_settings))
        with zipfile.ZipFile(wheel) as archive:
            missing = zipfile.Path(archive, f"{BUNDLE}/missing.txt")
            packages = missing.read_text().strip() if missing.exists() else ""
        if packages:
            _tell(
                "passlens: installing only the Python package, without its two programs. "
                f"Building them needs these packages (Debian's names): {packages}"
            )
        elif sys.platform == "linux":
            wheel = _with_libraries(wheel)
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def _tell(message: str) -> None:
    """pip shows a backend's output only with --verbose, so the terminal gets the message too."""
    print(message, file=sys.stderr)
    if not sys.stderr.isatty():
        with suppress(OSError), open(os.open("/dev/tty", os.O_WRONLY), "w") as terminal:
            print(f"\n{message}", file=terminal)


def _with_libraries(wheel: Path) -> Path:
    from auditwheel.wheeltools import InWheel
    from bundle import complete

    whole = wheel.parent / "whole" / wheel.name
    whole.parent.mkdir()
    with InWheel(wheel, whole) as root:
        complete(Path(root, BUNDLE), Path(root, "passlens.libs"))
    repaired = wheel.parent / "repaired"
    subprocess.run([sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", repaired, whole], check=True)
    return next(repaired.glob("*.whl"))
