"""`python _window_keeper.py FOLDER COMMAND...` runs the window, and then removes its temporary files.

It is a process of its own because the window reads weights from those files for as long as it is open,
which may be longer than the script runs. It imports neither passlens nor PyTorch.
"""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def main(folder: Path, command: list[str]) -> int:
    given = {path: _stamp(path) for path in folder.iterdir()}
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], lambda number, _: sys.exit(128 + number))
    try:
        return subprocess.call(command)  # which ends the window when a signal interrupts it
    finally:
        # What the user has saved into the folder, or over one of the files, stays.
        for path, stamp in given.items():
            with suppress(OSError):
                if _stamp(path) == stamp:
                    path.unlink()
        with suppress(OSError):
            folder.rmdir()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
