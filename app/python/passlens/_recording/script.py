"""`python -m passlens record [-o FILE] [--accuracy] [--run] SCRIPT [ARGUMENT...]`"""

import argparse
import runpy
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from passlens._programs import Error, find
from passlens._recording import ATOL, RTOL, record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Runs a script, and records the graph after each pass of its export."
    parser.epilog = "Exits as the script does, or with 2 for bad input."
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("run.passlens"), metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument("--accuracy", action="store_true", help="run each stage on the example inputs")
    parser.add_argument("--run", action="store_true", help="run each built program in ExecuTorch's runtime")
    parser.add_argument("--rtol", type=float, default=RTOL, help="relative tolerance, default: %(default)g")
    parser.add_argument("--atol", type=float, default=ATOL, help="absolute tolerance, default: %(default)g")
    parser.add_argument("script", type=Path, metavar="SCRIPT")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's arguments")


def run_script(options: argparse.Namespace) -> int:
    script, output = options.script, options.output
    with ExitStack() as summary, ExitStack() as scope:  # the summary comes once the file is complete
        try:
            if not script.is_file():
                raise ValueError(f"{script}: no such file")
            if output.exists() and output.samefile(script):
                raise ValueError(f"{output}: the recording would overwrite the script")
            scope.enter_context(
                record(
                    output, accuracy=options.accuracy, run=options.run, rtol=options.rtol, atol=options.atol
                )
            )
        except (OSError, ValueError) as error:
            print(f"passlens: {error}", file=sys.stderr)
            return 2
        summary.callback(_explain, output.absolute(), output)
        # What `python SCRIPT` would set.
        sys.argv = [str(script), *options.arguments]
        sys.path[0] = str(script.resolve().parent)
        runpy.run_path(str(script), run_name="__main__")
    return 0


def _explain(path: Path, shown: Path) -> None:
    """Prints to standard error, because standard output belongs to the script."""
    sys.stdout.flush()
    print(f"passlens: recorded {shown}", file=sys.stderr)
    try:
        command = [find("passlens-cli"), "explain", str(path)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        print(f"\n{done.stdout}{done.stderr}", end="", file=sys.stderr)
    except (Error, OSError):
        advice = f"Install it, then run `passlens-cli explain {shlex.quote(str(shown))}` for the findings."
        print(f"passlens: passlens-cli was not found. {advice}", file=sys.stderr)
