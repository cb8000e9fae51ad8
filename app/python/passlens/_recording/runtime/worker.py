"""The process in which the runtime runs. It reads one job's folder per line, and answers with an empty line.

This file is run by its path, so that it imports nothing of passlens.
"""

import os
import sys
import time
from contextlib import suppress
from typing import Any

import torch

_TIMING_SECONDS = 1.0
_SLOW_SECONDS = 10.0  # a call that takes this long is timed well enough


def _work(folder: str, job: dict[str, Any], answer: dict[str, Any]) -> None:
    from executorch.runtime import Runtime

    runtime = Runtime.get()
    _use_threads(runtime._legacy_module, job["threads"])
    with suppress(ImportError):
        import executorch.kernels.quantized  # noqa: F401
    for library in job["libraries"]:  # these may hold kernels
        with suppress(OSError, RuntimeError):
            torch.ops.load_library(library)
    registry = runtime.backend_registry
    answer["missing"] = [name for name in job["backends"] if not registry.is_available(name)]
    if answer["missing"]:
        return
    options = {"data_path": job["data"]} if job["data"] else {}
    program = runtime.load_program(job["program"], enable_etdump=job["timed"] > 0, **options)
    method = program.load_method(job["method"])

    def call() -> Any:
        return method.execute([v.clone() if isinstance(v, torch.Tensor) else v for v in job["inputs"]])

    def write_profile() -> None:
        with suppress(RuntimeError):  # a runtime that was built without the profiler
            program.write_etdump_result_to_file(*(os.path.join(folder, name) for name in ("etdump", "debug")))

    started = time.perf_counter()
    for _ in range(job["calls"]):
        answer["outputs"].append(list(call()))
    if job["timed"]:
        write_profile()
    # The first call is far slower than later ones, and writing a profile starts a new one. A model with
    # state may have no room for more calls.
    if job["timed"] and not job["has_state"] and time.perf_counter() - started < _SLOW_SECONDS:
        started = time.perf_counter()
        for _ in range(job["timed"]):
            call()
            if time.perf_counter() - started > _TIMING_SECONDS:
                break
        write_profile()


def _use_threads(bindings: Any, count: int) -> None:
    with suppress(AttributeError):
        if bindings._threadpool_get_thread_count() != count:
            bindings._unsafe_reset_threadpool(count)


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    answers.write("\n")
    answers.flush()
    for line in sys.stdin:
        folder = line.rstrip("\n")
        answer: dict[str, Any] = {"outputs": []}
        try:
            _work(folder, torch.load(os.path.join(folder, "job"), weights_only=True), answer)
        except ImportError as error:
            answer["unable"] = str(error)
        except Exception as error:
            answer["error"] = str(error)
        torch.save(answer, os.path.join(folder, "answer"))
        answers.write("\n")
        answers.flush()


if __name__ == "__main__":
    _serve()
