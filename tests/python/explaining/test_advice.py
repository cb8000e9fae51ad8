"""Advice is followed or tried on real lowerings, and a failed lowering gets none that does not apply."""

import io
import re

import pytest
import torch
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import EthosUQuantizer, get_symmetric_quantization_config
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir.passes.quantize_io_pass import QuantizeInputs, QuantizeOutputs
from lowered import build, export, findings
from torch import nn
from torch.nn import functional
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

import passlens

X = torch.linspace(-4, 4, 24).reshape(2, 3, 4)


class Written(nn.Module):
    def forward(self, x):
        a = functional.mish(x)
        b = functional.hardsigmoid(x)
        c = x.softmax(1)
        d = x**3
        e = x.reciprocal()
        f = functional.celu(x, 0.3)
        return a, b, c, d, e, f


class Rewritten(nn.Module):
    def __init__(self, formulas):
        super().__init__()
        self.formulas = formulas

    def forward(self, x):
        scopes = [{"torch": torch, "x": x} for _ in self.formulas]
        for formula, scope in zip(self.formulas, scopes, strict=True):
            exec(formula, scope)
        return tuple(scope["y"] for scope in scopes)


def test_each_formula_gives_the_same_values_and_is_delegated(report, tmp_path):
    def fallbacks(model):
        with passlens.record(tmp_path / "run.passlens"):
            build(export(model, X))
        found = findings(report("explain", tmp_path / "run.passlens"), "cpu-fallback")
        return sorted(found, key=lambda each: each["source"])

    formulas = [
        re.match(r"You can write y = .+? as `(.+?)`", each["remedy"]) for each in fallbacks(Written())
    ]
    model = Rewritten([each[1] for each in formulas])
    for x in (X, torch.randn(5, 7, 2) * 30):
        torch.testing.assert_close(model(x), Written()(x))
    assert fallbacks(model) == []


def test_the_option_for_bfloat16_is_tried(report, tmp_path):
    with passlens.record(tmp_path / "run.passlens", run=True):
        build(export(nn.Linear(4, 8).bfloat16(), X.bfloat16()))
    [found] = findings(report("explain", tmp_path / "run.passlens"), "not-delegated")
    assert found["cure"]["tried"] == "The model with enable-bf16: 0 → 1 partitions"


def test_the_conversions_around_an_npu_are_notes_whose_advice_removes_them(report, tmp_path):
    spec = EthosUCompileSpec("ethos-u55-128")
    quantizer = EthosUQuantizer(spec).set_global(get_symmetric_quantization_config())
    prepared = prepare_pt2e(export(nn.Linear(4, 8), X).module(check_guards=False), quantizer)
    prepared(X)
    program = torch.export.export(convert_pt2e(prepared), (X,))

    def fallbacks(*passes):
        with passlens.record(tmp_path / "run.passlens"):
            config = EdgeCompileConfig(_check_ir_validity=False)
            edge = to_edge_transform_and_lower(program, None, [EthosUPartitioner(spec)], None, config)
            edge.transform([each(edge, [0]) for each in passes]).to_executorch()
        explanation = report("explain", tmp_path / "run.passlens")
        assert {each["severity"] for each in explanation["findings"]} <= {"note"}
        return findings(explanation, "cpu-fallback")

    assert {(each["severity"], "QuantizeInputs" in each["remedy"]) for each in fallbacks()} == {
        ("note", True)
    }
    assert fallbacks(QuantizeInputs, QuantizeOutputs) == []


@pytest.mark.parametrize("then", ["nothing", "the same model", "another model"])
def test_a_strict_export_is_no_failure_once_the_script_has_exported_without(report, tmp_path, then):
    class Model(nn.Module):
        def forward(self, x):
            return x * float(io.StringIO("2").read())

    with passlens.record(tmp_path / "run.passlens"):
        with pytest.raises(Exception, match="Unsupported"):
            export(model := Model(), X, strict=True)
        if then != "nothing":
            export(model if then == "the same model" else nn.ReLU(), X)
    found = findings(report("explain", tmp_path / "run.passlens"), "pass-failed")
    assert ["strict=False" in each["cure"]["code"] for each in found] == [True] * (then != "the same model")


def test_a_lowering_that_threw_is_not_taken_for_the_lowered_program(report, tmp_path):
    def broken(module):
        raise RuntimeError("no")

    with passlens.record(tmp_path / "run.passlens"), pytest.raises(Exception, match="broken"):
        to_edge_transform_and_lower(export(nn.Linear(4, 8), X), [broken], [XnnpackPartitioner()])
    assert [each["rule"] for each in report("explain", tmp_path / "run.passlens")["findings"]] == [
        "pass-failed"
    ]
