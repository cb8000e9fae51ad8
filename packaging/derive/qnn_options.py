"""Writes qnn_options.tsv from the installed ExecuTorch: `python qnn_options.py > qnn_options.tsv`.

The schema of Qualcomm's spec does not say what its generator fills in: its defaults, and what follows from a
chipset or a backend. Each row is a setting, and then those that come with it. Qualcomm's SDK is not needed.
"""

import dataclasses
import enum
import os
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

os.environ["EXECUTORCH_BUILDING_WHEEL"] = "1"  # or making a spec downloads the SDK

from executorch.backends.qualcomm.serialization import qc_schema, qc_schema_serialize
from executorch.backends.qualcomm.utils import utils

BACKENDS = {
    "htp_options": utils.generate_htp_compiler_spec(use_fp16=False),
    "gpu_options": utils.generate_gpu_compiler_spec(),
    "lpai_options": utils.generate_lpai_compiler_spec(),
}


def settings(value: Any, path: str) -> Iterator[str]:
    """A value as `--set` would be given it."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from settings(getattr(value, field.name), f"{path}.{field.name}".lstrip("."))
    elif isinstance(value, enum.Enum):
        yield f"{path}={value.name}"
    elif value is None or isinstance(value, bool):
        yield f"{path}={'null' if value is None else str(value).lower()}"
    else:
        yield f"{path}={value}"


def generated(chipset: qc_schema.QcomChipset, **options: Any) -> Any:
    [spec] = utils.generate_qnn_executorch_compiler_spec(chipset, BACKENDS["htp_options"], **options)
    return qc_schema_serialize.flatbuffer_to_option(spec.value)


def rows() -> Iterator[list[str]]:
    chipsets = {chipset: generated(chipset) for chipset in qc_schema.QcomChipset if chipset}
    some = next(iter(chipsets))
    plain = chipsets[some]
    yield ["={}", *(each for each in settings(plain, "") if not each.startswith("soc_info."))]
    for info in (qc_schema.SocInfo(), *(options.soc_info for options in chipsets.values())):
        yield list(settings(info, "soc_info"))
    for name, backend in BACKENDS.items():
        yield [f"backend_options.{name}={{}}", *settings(getattr(backend, name), f"backend_options.{name}")]
        tables = (f"backend_options.{each}={'{}' if each == name else 'null'}" for each in BACKENDS)
        yield [*settings(backend.backend_type, "backend_options.backend_type"), *tables]
    for options in (plain, generated(some, saver=True)):
        yield [*settings(options.saver, "saver"), *settings(options.library_path, "library_path")]


def main() -> None:
    print(
        f"# ExecuTorch {version('executorch')}. A setting, and those that come with it. {{}} makes a table."
    )
    for row in rows():
        print("\t".join(row))


if __name__ == "__main__":
    main()
