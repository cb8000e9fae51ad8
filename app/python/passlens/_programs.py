"""Finds the two programs that this package calls, and spells their arguments."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

Passes = str | Sequence[str]
Options = Mapping[str, bool]


class Error(RuntimeError):
    """A program of passlens is missing, or has refused its input."""


def find(name: str) -> str:
    """`passlens` or `passlens-cli`: where PASSLENS_CLI says, and without that on the PATH."""
    cli = os.environ.get("PASSLENS_CLI")
    wanted = name if not cli else cli if name == "passlens-cli" else str(Path(cli).with_name(name))
    if found := shutil.which(wanted):
        return found
    problem = (
        f"PASSLENS_CLI is set, but there is no program {wanted}" if cli else f"{name} is not on the PATH"
    )
    raise Error(
        f"{problem}. The Python package does not include it. In the passlens source folder, run "
        f"`packaging/bootstrap package` and `sudo apt install ./build-package/{name}_*.deb`. Or run "
        "`packaging/bootstrap build` there, and set PASSLENS_CLI to the full path of build/bin/passlens-cli."
    )


def pass_arguments(passes: Passes, options: Options | None) -> list[str]:
    names = passes if isinstance(passes, str) else ",".join(passes)
    settings = [f"--set={name}={value}" for name, value in (options or {}).items()]
    return [f"--passes={names}", *settings] if names else settings
