"""A program in ExecuTorch's runtime, on one thread. It belongs in a process that may abort."""

from pathlib import Path
from typing import Any


class Loaded:
    def __init__(self, file: Path) -> None:
        from executorch.runtime import Runtime

        runtime = Runtime.get()
        if runtime._legacy_module._threadpool_get_thread_count() != 1:
            runtime._legacy_module._unsafe_reset_threadpool(1)
        data = next(file.parent.glob("*.ptd"), None)
        self._program = runtime.load_program(file, **({"data_path": str(data)} if data else {}))
        self._methods: dict[str, Any] = {}

    def load(self, name: str) -> Any:
        if name not in self._methods:
            self._methods[name] = self._program.load_method(name)
        return self._methods[name]

    def call(self, name: str, leaves: list[Any]) -> list[Any]:
        return list(self.load(name).execute(leaves))
