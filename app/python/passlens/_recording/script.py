"""`python -m passlens record [-o FILE] [--accuracy] SCRIPT [ARGUMENT...]`"""

import argparse
import runpy
import sys
from contextlib import ExitStack
from pathlib import Path

from passlens._recording import ATOL, RTOL, record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Runs a script, and records the graph after each pass of its export."
    parser.epilog = "Exits as the script does, or with 2 for bad input."
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("run.passlens"), metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument("--accuracy", action="store_true", help="run each stage on the example inputs")
    parser.add_argument("--rtol", type=float, default=RTOL, help="relative tolerance, default: %(default)g")
    parser.add_argument("--atol", type=float, default=ATOL, help="absolute tolerance, default: %(default)g")
    parser.add_argument("script", type=Path, metavar="SCRIPT")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's arguments")


def run_script(options: argparse.Namespace) -> int:
    script, output = options.script, options.output
    with ExitStack() as scope:
        try:
            if not script.is_file():
                raise ValueError(f"{script}: no such file")
            if output.exists() and output.samefile(script):
                raise ValueError(f"{output}: the recording would overwrite the script")
            scope.enter_context(
                record(output, accuracy=options.accuracy, rtol=options.rtol, atol=options.atol)
            )
        except (OSError, ValueError) as error:
            print(f"passlens: {error}", file=sys.stderr)
            return 2
        scope.callback(print, f"passlens: recorded {output}", file=sys.stderr)
        # What `python SCRIPT` would set.
        sys.argv = [str(script), *options.arguments]
        sys.path[0] = str(script.resolve().parent)
        runpy.run_path(str(script), run_name="__main__")
    return 0
