"""The layer that quantization hurts most."""

import json
import math

import pipelines
import pytest
import torch
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from recorded import cause
from torch import nn
from torch.export import export
from torchao.quantization import IntxWeightOnlyConfig, PerGroup, quantize_
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


class Masks(nn.Module):
    def __init__(self):
        super().__init__()
        self.scores, self.head = nn.Linear(8, 8), nn.Linear(8, 8)
        self.register_buffer("mask", torch.full((8, 8), -1e9).triu(1))

    def forward(self, x):
        x = self.scores(x)
        x = x + self.mask  # cause
        return self.head(x.softmax(-1))


@pytest.fixture
def ranked(record):
    def run(model, x):
        recording = record(lambda: pipelines.quantize(model.eval(), (x,)), accuracy=True)
        return recording.stages[-1]["quantization"], recording.findings()

    torch.manual_seed(0)
    return run


def test_a_good_model_is_ranked_and_gets_no_finding(quantized):
    model, inputs = pipelines.example()
    exact = model(*inputs)
    sqnr = 20 * math.log10(exact.norm().item() / (quantized.outcome(*inputs) - exact).norm().item())
    ranking = quantized.stages[-1]["quantization"]
    assert ranking["sqnr"] == pytest.approx(sqnr, abs=0.01)
    gains = [layer["gain"] for layer in ranking["layers"]]
    assert gains == sorted(gains, reverse=True)
    assert {layer["node"] for layer in ranking["layers"]} >= {"conv2d", "linear", "linear_1"}
    assert quantized.findings() == []


def test_a_mask_is_blamed_on_the_add_and_not_on_the_softmax(ranked):
    ranking, [finding] = ranked(Masks(), torch.randn(8, 8) * 3)
    assert (finding["rule"], finding["node"], finding["source"]) == (
        "quantization-loss",
        "add",
        cause(Masks.forward),
    )
    assert "ranges from -1e+09" in finding["message"]
    assert ranking["layers"][0]["gain"] > 20 > ranking["sqnr"]


def test_a_build_can_fail_on_wrong_values_alone(ranked, call, tmp_path, planted):
    ranked(Masks(), torch.randn(8, 8) * 3)
    call("check", tmp_path / "run.passlens")
    call("check", tmp_path / "run.passlens", "--fail-on", "wrong-values", code=1)
    call("check", planted().path, "--fail-on", "warning", code=1)
    call("check", planted().path, "--fail-on", "wrong-values")


def test_a_dynamically_quantized_layer_is_not_left_in_float(record, call):
    model, x = nn.Sequential(nn.Linear(8, 8), nn.Tanh()).eval(), torch.randn(4, 8)
    recording = record(
        lambda: pipelines.quantize(model, (x,), is_per_channel=True, is_dynamic=True), accuracy=True
    )
    report = json.loads(call("explain", recording.path, "--json").stdout)
    assert report["left_in_float"] == ["tanh (1)"]


class Outlier(nn.Module):
    """Computes what a linear layer and a ReLU do, with one channel 500 times larger in between."""

    def __init__(self, channel):
        super().__init__()
        self.linear = nn.Linear(16, 16)
        self.register_buffer("factors", torch.ones(16))
        with torch.no_grad():
            self.linear.weight.copy_(torch.eye(16) + torch.randn(16, 16) / 8)
            if channel is not None:
                self.factors[channel] = 500
                self.linear.bias[channel] *= 500
                self.linear.weight[channel] *= 500

    def forward(self, x):
        return self.linear(x).relu_() / self.factors


def test_two_ruined_layers_do_not_hide_each_other(ranked):
    model = nn.Sequential(*(Outlier(channel) for channel in (None, 2, None, None, 6, None)))
    ranking, findings = ranked(model, torch.rand(32, 16))
    messages = {each["node"]: each["message"] for each in findings}
    assert set(messages) == {"linear_1", "linear_4"}
    assert "Channel 2 is" in messages["linear_1"]
    assert "Channel 6 is" in messages["linear_4"]
    assert ranking["sqnr"] < 10 < min(layer["gain"] for layer in ranking["layers"][:2])


def test_an_infinite_mask_leaves_the_other_values_finite(ranked):
    model = Masks()
    model.mask = torch.full((8, 8), -math.inf).triu(1)
    _, [finding] = ranked(model, torch.randn(8, 8) * 3)
    assert "within ±inf" not in finding["message"]
    assert "mask" in finding["remedy"]


def test_one_scale_for_a_weight_with_an_outlier(ranked):
    model = nn.Sequential(nn.Linear(16, 16), nn.ReLU())
    with torch.no_grad():
        model[0].weight[3] = -100
    _, [finding] = ranked(model, torch.rand(32, 16))
    assert "is_per_channel=True" in finding["remedy"]


def test_a_weight_that_has_outgrown_its_observer(record):
    def grow(prepared):
        prepared.weight.data *= 2

    model, x = nn.Linear(16, 16), torch.randn(8, 16) / 100
    recording = record(lambda: pipelines.quantize(model, (x,), grow, is_per_channel=True), accuracy=True)
    assert "cut off" in recording.stages[-1]["quantization"]["layers"][0]["detail"]


@pytest.mark.parametrize(("has_config", "words"), [(True, "never calibrated"), (False, "chose no operator")])
def test_a_conversion_with_nothing_observed(record, has_config, words):
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    if has_config:
        quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config())

    def script():
        prepared = prepare_pt2e(export(nn.Linear(4, 4), (torch.ones(1, 4),)).module(), quantizer)
        convert_pt2e(prepared)  # cause

    [finding] = record(script).findings()
    assert finding["source"] == cause(script)
    assert words in finding["message"]


@pytest.mark.parametrize(
    ("chosen", "words"),
    [((), "changed no layer"), (("2",), "does not divide its 576 inputs"), (("0", "2"), None)],
)
def test_layers_that_quantize_passes_over(record, chosen, words):
    model = nn.Sequential(nn.Linear(576, 576), nn.Linear(576, 256), nn.Linear(256, 8))

    def script():
        for name in chosen or [None]:
            config = IntxWeightOnlyConfig(torch.int8, PerGroup(128 if name == "2" else 64))
            quantize_(model, config, lambda _, path, name=name: path == name)
        export(model, (torch.ones(1, 576),))

    found = [(each["rule"], words in each["message"]) for each in record(script).findings()]
    assert found == [("float-weights", True)] * bool(words)
