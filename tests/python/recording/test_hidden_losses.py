"""Losses that one figure for all outputs would hide, and differences that are no loss."""

import pytest
import torch
from pipelines import Net, build, quantize
from recorded import cause
from torch import nn
from torch.export import Dim, export
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_

LENGTH = (({0: Dim("n", max=512)},),)


def exported(model, x, dtype=torch.int4):
    quantize_(model, Int8DynamicActivationIntxWeightConfig(dtype, PerGroup(32)))
    return export(model, (x,))


@pytest.mark.parametrize("finish", [lambda scores: scores, lambda scores: scores.argmax(-1)])
def test_a_large_output_does_not_hide_a_ruined_one(examine, finish):
    def forward(m, x):
        scores = m.head(x * (torch.arange(64) % 32 > 0))  # cause
        return m.image(x) * 255, finish(scores)

    model = Net(forward, head=nn.Linear(64, 8), image=nn.Linear(64, 64))
    model.head.weight.data[:, ::32] = 5
    [found] = examine(lambda: exported(model, torch.randn(16, 64))).findings()
    assert found["source"] == cause(forward)
    assert "if each output counts equally" in found["message"]


def test_boxes_that_swap_places_after_quantize_are_not_ruined(examine):
    def forward(m, x):
        return m.boxes(x)[m.scores(x).amax(1).topk(100).indices]

    model = Net(forward, boxes=nn.Linear(32, 4), scores=nn.Linear(32, 2))
    recording = examine(lambda: build(exported(model, torch.randn(400, 32), torch.int8)), run=False)
    assert recording.lines("outputs")[0]["outputs"]["sqnr_db"] < 10
    assert [each["severity"] for each in recording.findings()] == ["note"]


def test_ruined_scores_do_not_keep_the_choices_of_the_float_model(examine):
    def forward(m, x):
        scores = m.scores(x) + m.banned  # cause
        return m.book[scores.argmax(-1)]

    model = Net(forward, scores=nn.Linear(8, 8), banned=(torch.arange(8) < 2) * -1e4, book=torch.randn(8, 4))
    [found] = examine(lambda: quantize(model, (torch.randn(32, 8),))).findings()
    assert (found["rule"], found["source"]) == ("quantization-loss", cause(forward))


def test_a_result_that_is_cut_off_needs_calibration_and_no_more_bits(examine):
    x = torch.randn(64, 16)
    recording = examine(lambda: quantize(nn.Linear(16, 4), (x.sign(),)), samples=[(x.sign() * 1.7,)])
    assert "cut off outside" in recording.findings()[0]["message"]


def test_a_float16_sum_that_overflows_only_when_it_is_long(examine):
    def forward(m, x):
        return x.sum(0)  # cause

    inputs = (torch.full((4, 2), 500.0).half(),)
    [found] = examine(
        lambda: build(export(Net(forward), inputs, dynamic_shapes=LENGTH)), run=False
    ).findings()
    assert found["source"] == cause(forward)
    assert "range of float16" in found["message"]


def test_a_sum_that_outgrows_its_calibration(examine):
    def forward(m, x):
        return m.linear(x.sum(0, keepdim=True))

    def script():
        quantized = quantize(Net(forward, linear=nn.Linear(4, 4)), inputs, shapes=LENGTH)
        build(export(quantized, inputs, dynamic_shapes=LENGTH[0]))

    inputs = (torch.rand(4, 4),)
    [found] = examine(script, run=False).findings()
    assert "Calibrate on inputs of this size" in found["remedy"]


@pytest.mark.parametrize(("outlier", "severity"), [(0, "note"), (500, "warning")])
def test_one_number_near_zero_is_a_loss_only_if_a_layer_is_poor(examine, outlier, severity):
    model, x = nn.Sequential(nn.Linear(32, 1)), torch.randn(1, 32) * (torch.arange(32) > 0)
    model[0].weight.data[0, 0] = outlier
    model[0].bias.data -= model(x)[0].detach() - 1e-4
    recording = examine(lambda: build(exported(model, x, torch.int8)), run=False)
    assert [each["severity"] for each in recording.findings()] == [severity]


def test_a_size_at_which_the_model_itself_gives_nan_is_no_fault(examine):
    model = Net(lambda m, x: m.linear(x.sum(0, keepdim=True) / x.sum()), linear=nn.Linear(8, 4)).half()
    inputs = (torch.arange(4.0).outer(torch.ones(8)).half(),)
    recording = examine(lambda: build(export(model, inputs, dynamic_shapes=(({0: Dim("n", max=8)},),))))
    assert recording.checks()["sizes"]["result"] == "passed"
