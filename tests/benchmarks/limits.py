"""Measures the figures in docs/limits.md: limits.py BIN_FOLDER [NODES [SHAPE...]]

Without NODES it measures refusals. Every process is capped at 2 GiB of address space, except the window.
"""

import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
import extremes


def measure(command, *, output=os.devnull, cap=2 << 30):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    with open(output, "ab") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL, preexec_fn=limit)
    _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    return f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss >> 10:5} MiB  exit {code}"


def apart(function, *arguments):
    """A child's peak memory starts at its parent's, so large files are made in another process."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def write(name):
    extremes.PAST_A_LIMIT[name][0](Path("input"))


def main(programs, nodes=None, *shapes):
    cli = programs / "passlens-cli"
    if nodes is None:
        for name in extremes.PAST_A_LIMIT:
            apart(write, name)
            print(f"{name:24}{measure([cli, 'info', 'input'])}", flush=True)
        return
    for shape in [getattr(extremes, name) for name in shapes] or extremes.SHAPES:
        apart(extremes.save, "model.pt2", shape, int(nodes))
        Path("log.txt").unlink(missing_ok=True)
        for name, arguments in extremes.commands("model.pt2").items():
            output = "log.txt" if arguments[0] == "print" else os.devnull
            print(f"{shape.__name__:24}{name:14}{measure([cli, *arguments], output=output)}", flush=True)
        if (programs / "passlens").exists():
            window = [
                programs / "passlens",
                "model.pt2",
                "--passes",
                extremes.PASSES,
                "--screenshot",
                "out.png",
            ]
            print(
                f"{shape.__name__:24}{'window':14}{measure(window, cap=resource.RLIM_INFINITY)}", flush=True
            )


if __name__ == "__main__":
    programs = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(programs, *sys.argv[2:])
