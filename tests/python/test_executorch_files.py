"""The specs and containers of ExecuTorch 1.6, written here by ExecuTorch itself."""

import itertools
import json
import zipfile

import pytest
import torch
from executorch.backends.qualcomm.utils import utils as qnn
from executorch.backends.samsung.serialization import compile_options as enn
from executorch.exir import to_edge
from executorch.exir.backend.backend_api import to_backend
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from test_built_programs import devtools  # noqa: F401


class Copies(torch.nn.Module):
    def forward(self, *inputs):
        return [each.clone() for each in inputs]


def edge():
    return to_edge(torch.export.export(torch.nn.ReLU(), (torch.ones(4),)))


@pytest.fixture
def built(tmp_path):
    """A program of one delegate with these specs, and a stand-in for its code."""

    def build(backend, specs):
        module = to_backend(StandIn.__name__, edge().exported_program(), specs)
        module._backend_id = backend
        (tmp_path / "model.pte").write_bytes(module.buffer())
        return tmp_path / "model.pte"

    return build


class StandIn(BackendDetails):
    @staticmethod
    def preprocess(edge_program, compile_specs):
        return PreprocessResult(b"stand-in")


@pytest.mark.parametrize(
    ("mode", "sharing"), list(itertools.product(enn.PerformanceMode, enn.WeightSharingFlag))
)
def test_samsungs_options(call, tmp_path, mode, sharing):
    settings = [f"--set=perf_mode={mode.name}", f"--set=weight_sharing_flag={sharing.name}"]
    call("spec", "encode", "--chipset", "E9965", *settings, "-o", tmp_path / "spec")
    assert (tmp_path / "spec").read_bytes() == enn.gen_samsung_backend_compile_spec(
        "E9965", mode, sharing
    ).value
    options = json.loads(call("spec", "decode", tmp_path / "spec", "--json").stdout)["options"]
    assert options == {"chipset": "E9965", "perf_mode": mode.name, "weight_sharing_flag": sharing.name}


def test_info_shows_the_options_and_an_unknown_field(call, built):
    spec = enn.gen_samsung_backend_compile_spec("E9955", enn.PerformanceMode.HIGH_PERFORMANCE)
    assert "HIGH_PERFORMANCE" in call("info", built("EnnBackend", [spec])).stdout
    # A fourth field, set to 7
    spec.value = bytes.fromhex("14000000 4545544f 0c00 0c00 0400 0000 0000 0800 0c000000 e3260000 07000000")
    done = call("info", built("EnnBackend", [spec]))
    assert "newer" in done.stdout + done.stderr


def test_a_program_for_two_chipsets(call, built, monkeypatch):
    monkeypatch.setattr(qnn, "is_qnn_sdk_version_less_than", lambda version: False)
    chipsets = [qnn.QcomChipset.SM8650, qnn.QcomChipset.SM8750]
    options = [qnn.generate_htp_compiler_spec(use_fp16=False) for _ in chipsets]
    path = built("QnnBackend", qnn.generate_qnn_executorch_compiler_spec(chipsets, options))
    for chipset in chipsets:
        call("check", path, "--chipset", chipset.name)
    assert "wrong-chipset" in call("check", path, "--chipset", "SM8635", code=1).stdout


@pytest.mark.usefixtures("devtools")
def test_a_bundled_program_is_its_program(call, tmp_path):
    from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
    from executorch.devtools.bundled_program.core import BundledProgram
    from executorch.devtools.bundled_program.serialize import serialize_from_bundled_program_to_flatbuffer

    program = edge().to_executorch()
    suite = MethodTestSuite("forward", [MethodTestCase([torch.ones(4)], [torch.ones(4)])])
    bundle = serialize_from_bundled_program_to_flatbuffer(BundledProgram(program, [suite]))
    (tmp_path / "model.pte").write_bytes(program.buffer)
    (tmp_path / "model.bpte").write_bytes(bundle)
    assert call("print", tmp_path / "model.bpte").stdout == call("print", tmp_path / "model.pte").stdout
    (tmp_path / "cut.bpte").write_bytes(bundle[: len(bundle) // 2])
    assert "cut.bpte" in call("print", tmp_path / "cut.bpte", code=2).stderr


def test_a_native_package_is_named(call, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.ptn", "w") as archive:
        archive.writestr("program.ptg", b"")
    assert "is a .ptn package" in call("info", tmp_path / "model.ptn", code=2).stderr


@pytest.mark.usefixtures("devtools")
def test_the_dtypes_of_an_etrecord(call, tmp_path):
    from executorch.devtools.etrecord import generate_etrecord
    from executorch.exir import EdgeCompileConfig

    dtypes = [torch.uint16, torch.float8_e5m2, torch.float8_e4m3fn, torch.bfloat16]
    program = torch.export.export(Copies(), tuple(torch.ones(4).to(dtype) for dtype in dtypes))
    torch.export.save(program, tmp_path / "model.pt2")
    lowered = to_edge(program, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    generate_etrecord(tmp_path / "model.etrecord", lowered, edge().to_executorch())

    def inputs(name):
        return [each["type"] for each in json.loads(call("info", tmp_path / name, "--json").stdout)["inputs"]]

    assert inputs("model.etrecord") == inputs("model.pt2")
    assert len(set(inputs("model.pt2"))) == len(dtypes)
