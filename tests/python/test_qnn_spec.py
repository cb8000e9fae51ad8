"""Qualcomm's generator and reader in ExecuTorch are the judges of the specs that we write and read."""

import dataclasses
import enum
import json
import random
import typing

import pytest
from executorch.backends.qualcomm.serialization import qc_schema
from executorch.backends.qualcomm.serialization.qc_schema_serialize import (
    flatbuffer_to_option,
    option_to_flatbuffer,
)
from executorch.backends.qualcomm.utils import utils

CHIPSETS = [chipset for chipset in qc_schema.QcomChipset if chipset]


@pytest.fixture
def encode(call, tmp_path):
    def run(chipset, *settings):
        flags = (part for setting in settings for part in ("--set", setting))
        call("spec", "encode", "--chipset", chipset, *flags, "-o", tmp_path / "spec.bin")
        return (tmp_path / "spec.bin").read_bytes()

    return run


def generated(chipset, backend, **options):
    return utils.generate_qnn_executorch_compiler_spec(chipset, backend, **options)[0].value


def made_up(kind, chance):
    """Any value of a type in Qualcomm's schema."""
    inner = typing.get_args(kind)
    if typing.get_origin(kind) is list:
        return [made_up(inner[0], chance) for _ in range(chance.randrange(3))]
    if inner:
        return chance.choice([None, made_up(inner[0], chance)])
    if dataclasses.is_dataclass(kind):
        return kind(**{field.name: made_up(field.type, chance) for field in dataclasses.fields(kind)})
    if issubclass(kind, enum.Enum):
        return chance.choice(list(kind))
    return chance.choice(
        {bool: [False, True], int: [0, 1, 2**31 - 1], str: ["", "null", 'a="b"\\\n', "größe/库"]}[kind]
    )


def plain(value):
    """As our JSON has it."""
    if dataclasses.is_dataclass(value):
        return {name: plain(each) for name, each in vars(value).items() if each is not None}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value.name if isinstance(value, enum.Enum) else value


def settings(value, path=""):
    if dataclasses.is_dataclass(value) or isinstance(value, list):
        for name, each in enumerate(value) if isinstance(value, list) else vars(value).items():
            yield from settings(each, f"{path}.{name}".lstrip("."))
    else:
        yield f"{path}={'null' if value is None else plain(value)}"


def test_every_chipset_gives_the_generators_bytes(encode):
    for chipset in CHIPSETS:
        spec = encode(chipset.name.lower())
        assert spec == generated(chipset, utils.generate_htp_compiler_spec(use_fp16=False))
        assert flatbuffer_to_option(spec).soc_info.soc_model == chipset


def test_what_follows_from_a_setting(encode):
    chipset = qc_schema.QcomChipset.SM8750
    assert encode(
        "SM8850", "soc_info.soc_model=SM8750", "backend_options.backend_type=kGpuBackend", "saver=true"
    ) == (generated(chipset, utils.generate_gpu_compiler_spec(), saver=True))
    lpai = flatbuffer_to_option(encode("SM8850", "backend_options.backend_type=kLpaiBackend"))
    assert lpai.backend_options == utils.generate_lpai_compiler_spec()


@pytest.mark.parametrize("seed", range(25))
def test_any_options_both_ways(call, encode, tmp_path, seed):
    options = made_up(qc_schema.QnnExecuTorchOptions, random.Random(seed))
    # Twice, since a later setting can bring a change to an earlier one.
    assert flatbuffer_to_option(encode("SM8650", *settings(options), *settings(options))) == options

    (tmp_path / "theirs").write_bytes(option_to_flatbuffer(options))
    report = json.loads(call("spec", "decode", tmp_path / "theirs", "--json").stdout)
    assert report == {"key": "qnn_compile_spec", "options": plain(options), "warnings": []}
