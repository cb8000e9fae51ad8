"""`python -m passlens record`, `verify`, `extract` and `reduce`"""

import argparse
import importlib.util
import sys
from pathlib import Path

from passlens._lazy import NO_TORCH

if importlib.util.find_spec("torch") is None:
    print(NO_TORCH.format("python -m passlens"), file=sys.stderr)
    sys.exit(2)

from passlens._loading import BadInput
from passlens._recording import script
from passlens._repro import commands as repro
from passlens._verify import TOLERANCE, compare_files


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m passlens")
    commands = parser.add_subparsers(dest="command", required=True)
    script.add_arguments(commands.add_parser("record", help="record the passes of an export"))
    verify = commands.add_parser(
        "verify",
        help="compare what two programs compute",
        description="Runs both programs on BEFORE's example inputs, and prints the largest difference for "
        "each output. This executes the files: verify only those that you trust.",
        epilog=f"Exits with 0 if every output agrees to within {TOLERANCE:g}, 1 if not, and 2 for bad input.",
    )
    verify.add_argument("before", type=Path, metavar="BEFORE.pt2")
    verify.add_argument("after", type=Path, metavar="AFTER.pt2")
    repro.add_extract_arguments(commands.add_parser("extract", help="save some nodes as a program"))
    repro.add_reduce_arguments(commands.add_parser("reduce", help="shrink a program while a command fails"))
    arguments = parser.parse_args()
    if arguments.command == "record":
        return script.run_script(arguments)
    try:
        actions = {"verify": _verify, "extract": repro.run_extract, "reduce": repro.run_reduce}
        return actions[arguments.command](arguments)
    except BadInput as error:
        print(f"passlens: {error}", file=sys.stderr)
        return 2


def _verify(options: argparse.Namespace) -> int:
    comparisons = compare_files(options.before, options.after)
    for number, comparison in enumerate(comparisons):
        print(f"output {number}: {comparison.text}{'' if comparison.agrees else ' (DIFFERS)'}")
    return 0 if all(comparison.agrees for comparison in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
