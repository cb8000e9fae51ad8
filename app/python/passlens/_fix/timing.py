"""Times two programs against each other, here or with the user's command.

Programs are timed here in a new process. If a library of kernels, such as executorch.kernels.quantized, is
loaded before the runtime, then XNNPACK reads PyTorch's record of the processor's features with the layout of
its own. It then picks kernels that are up to six times slower, and a script may have caused that already.
"""

import json
import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from passlens._fix.loaded import Loaded
from passlens._fix.trials import Dropped, Race

_LEAST_NOISE = 0.02
_FEWEST_TURNS, _MOST_TURNS, _SECONDS = 7, 100, 1.5


def race_here(files: tuple[Path, Path], inputs: dict[str, list[Any]]) -> Race:
    """`inputs` are those of one call, by method."""
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job")
        libraries = sorted(map(str, torch.ops.loaded_libraries))
        torch.save({"files": list(map(str, files)), "inputs": inputs, "libraries": libraries}, job)
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        subprocess.run([sys.executable, "-m", __name__, job], cwd=folder, env=variables, check=True)
        return Race(*json.loads(job.read_text()))


def race_by_command(files: tuple[Path, Path], command: str) -> Race:
    timers = {file: _timer_of_command(file, command) for file in files}
    return race(timers[files[0]], timers[files[1]])


def _serve(path: Path) -> None:
    import executorch.runtime  # noqa: F401

    job = torch.load(path, weights_only=True)
    for library in job["libraries"]:
        torch.ops.load_library(library)
    timers = {file: _timer_here(Path(file), job["inputs"]) for file in set(job["files"])}
    path.write_text(json.dumps(race(*(timers[file] for file in job["files"]))))


def _timer_here(file: Path, inputs: dict[str, list[Any]]) -> Callable[[], float]:
    """The processor time of one call of each method, in ms. Other programs add little to that."""
    loaded = Loaded(file)

    def once() -> float:
        started = time.process_time()
        for name, leaves in inputs.items():
            loaded.call(name, leaves)
        return 1000 * (time.process_time() - started)

    def measure() -> float:
        nonlocal loaded
        try:
            return once()
        except RuntimeError:  # its state has no room for another call
            loaded = Loaded(file)
            for name in inputs:
                loaded.load(name)
            return once()

    measure()
    return measure


def _timer_of_command(file: Path, command: str) -> Callable[[], float]:
    words = shlex.split(command)
    words = [each.replace("{}", str(file)) for each in (words if "{}" in command else [*words, "{}"])]

    def measure() -> float:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
        )
        if done.returncode:
            last = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2][:200]
            raise Dropped(f"The --measure command exits with {done.returncode}. {last}".strip())
        numbers = re.findall(r"(?<![\w.])\d*\.?\d+(?:[eE][-+]?\d+)?", done.stdout)
        if not numbers or not float(numbers[-1]):
            raise Dropped("The --measure command printed no time in milliseconds.")
        return float(numbers[-1])

    return measure


def race(first: Callable[[], float], second: Callable[[], float], *, fewest: int = _FEWEST_TURNS) -> Race:
    """Times both in turns, so that whatever slows the machine slows both, and takes the median ratio."""
    times: list[float] = []
    ratios: list[float] = []
    started, spent = time.monotonic(), 0.0
    while True:
        if len(times) % 2:
            after, before = second(), first()
        else:
            before, after = first(), second()
        times.append(max(before, 1e-4))
        ratios.append(math.log(max(after, 1e-4) / times[-1]))
        spent += (before + after) / 1000
        is_clear = len(times) >= 3 and (min(ratios) > 0.3 or max(ratios) < -0.3 or first is second)
        is_long = spent > _SECONDS or time.monotonic() - started > 10 * _SECONDS
        if len(times) >= _MOST_TURNS or (is_long and (is_clear or len(times) >= fewest)):
            break
    middle = statistics.median(ratios)
    spread = statistics.median(abs(each - middle) for each in ratios)
    # The median's standard error is 1.86 median deviations over the root of the count.
    return Race(min(times), math.exp(middle), max(2.5 * 1.86 * spread / len(ratios) ** 0.5, _LEAST_NOISE))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
