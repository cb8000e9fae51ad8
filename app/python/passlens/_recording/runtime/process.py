"""Keeps the runtime in a process of its own, because a faulty program can abort or never end."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import torch

_START = "import runpy, sys; sys.path[:] = sys.argv[2:]; runpy.run_path(sys.argv[1], run_name='__main__')"
_START_SECONDS = 300
_TIMED_INSTRUCTIONS = 4000  # in all runs together, which bounds the size of the ETDump
_LOG_PREFIX = re.compile(r"^(\[[\w.]+:\d+\]|[A-Z] [\d:.]+ executorch:[\w.]+:\d+\]) ")
_NOISE = r"cpuinfo_utils|arg \d+ with type id|dim order: \[|\] (\d+,|\])\s*$|See logs for details|^\s*$"


class CannotRunHere(Exception):
    """This machine lacks something. The program may be sound."""


@dataclass
class Result:
    outputs: list[list[Any]] = field(default_factory=list)  # of each call that ended
    error: str | None = None
    hung: bool = False
    etdump: bytes | None = None


class Process:
    """Serves one job after another, and starts again after it has died."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] | None = None
        self._is_ready = False

    def start(self) -> None:
        """Returns at once, so that the process imports PyTorch while the program is still being built."""
        if self._child is None:
            self._log, self._is_ready = tempfile.TemporaryFile("a+b", buffering=0), False  # noqa: SIM115
            worker, paths = str(Path(__file__).with_name("worker.py")), map(os.path.abspath, sys.path)
            command = [sys.executable, "-W", "ignore", "-c", _START, worker, *paths]
            pipe, variables = subprocess.PIPE, os.environ | {"EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT": "torch"}
            self._child = subprocess.Popen(
                command, 0, stdin=pipe, stdout=pipe, stderr=self._log, env=variables
            )

    def run(
        self, built: Any, method: str, inputs: list[Any], *, calls: int, seconds: float, timed: bool = False
    ) -> Result:
        """`built` is an `ExecutorchProgramManager`."""
        plan = next(plan for plan in built.executorch_program.execution_plan if plan.name == method)
        instructions = sum(len(chain.instructions) for chain in plan.chains)
        runs = min(max(_TIMED_INSTRUCTIONS // (instructions + 1), 1), 10)
        with tempfile.TemporaryDirectory(prefix="passlens-") as name:
            folder = Path(name)
            with (folder / "model.pte").open("wb") as file:
                built.write_to_file(file)
            built.write_tensor_data_to_file(name)
            data = [str(path) for path in folder.glob("*.ptd")]
            if len(data) > 1:
                raise CannotRunHere("the Python runtime takes only one .ptd file")
            job = {
                "program": str(folder / "model.pte"),
                "data": data[0] if data else None,
                "backends": sorted({delegate.id for delegate in plan.delegates}),
                "threads": torch.get_num_threads(),
                "libraries": sorted(map(str, torch.ops.loaded_libraries)),
            }
            job_of_method = {
                "method": method,
                "inputs": inputs,
                "calls": calls,
                "timed": runs if timed else 0,
                "has_state": bool(built.exported_program(method).graph_signature.buffers_to_mutate),
            }
            torch.save(job | job_of_method, folder / "job")
            return self._submit(folder, seconds)

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child.communicate()
        if self._log is not None:
            self._log.close()
        self._child = self._log = None

    def _submit(self, folder: Path, seconds: float) -> Result:
        child, log = self._started()
        assert child.stdin is not None
        start = log.seek(0, os.SEEK_END)
        with suppress(OSError):
            child.stdin.write(os.fsencode(folder) + b"\n")
        answered, hung = _await(child, seconds)
        log.seek(start)
        lines = log.read().decode(errors="replace").splitlines()
        if not answered:
            code = child.wait()
            self.close()
            if hung:
                return Result(error=f"The runtime did not finish within {seconds:.0f} seconds.", hung=True)
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return Result(error="\n".join([*_telling(lines), f"The runtime's process died: {how}."]))
        answer = torch.load(folder / "answer", weights_only=True)
        if missing := answer.get("missing"):
            raise CannotRunHere(f"this machine's runtime has no {' and no '.join(missing)}")
        if "unable" in answer:
            raise CannotRunHere(f"ExecuTorch's runtime cannot be imported: {answer['unable']}")
        if "error" in answer:
            return Result(answer["outputs"], "\n".join(_telling(lines)) or answer["error"])
        dump = folder / "etdump"
        return Result(answer["outputs"], etdump=dump.read_bytes() if dump.exists() else None)

    def _started(self) -> tuple[subprocess.Popen[bytes], IO[bytes]]:
        self.start()
        assert self._child is not None
        assert self._log is not None
        if not self._is_ready and not _await(self._child, _START_SECONDS)[0]:
            self.close()
            raise CannotRunHere("a process for the runtime did not start")
        self._is_ready = True
        return self._child, self._log


def _await(child: subprocess.Popen[bytes], seconds: float) -> tuple[bool, bool]:
    """Whether the child answered, and whether it was killed for taking too long."""
    assert child.stdout is not None
    late = threading.Event()

    def give_up() -> None:
        late.set()
        child.kill()

    timer = threading.Timer(seconds, give_up)
    timer.start()
    try:
        return bool(child.stdout.readline()) and not late.is_set(), late.is_set()
    finally:
        timer.cancel()


def _telling(lines: list[str]) -> list[str]:
    """The runtime's last log lines, without those that every run prints."""
    logged = (line for line in lines if not re.search(_NOISE, line))
    return list(dict.fromkeys(_LOG_PREFIX.sub("", line).strip(" :") for line in logged))[-8:]
