"""Scripts that do more than one straight export: they go back to a program, wrap it, or change its mode."""

import pytest
import torch
from executorch.exir import to_edge
from executorch.exir.pass_base import ExportPass
from pipelines import Net, XNNPACKQuantizer, build, get_symmetric_quantization_config, quantize
from recorded import cause
from torch import nn
from torch.export import export
from torchao.quantization.pt2e import move_exported_model_to_eval
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e, prepare_qat_pt2e

X = (torch.linspace(-1, 1, 64).view(4, 16),)


def converted(program, prepare=prepare_pt2e, **config):
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(**config))
    prepared = prepare(program.module(), quantizer)
    prepared(*X)
    return convert_pt2e(prepared)  # cause


@pytest.mark.parametrize("is_exported", [True, False])
def test_the_float_export_is_built_after_the_quantization(examine, is_exported):
    def script():
        program = export(nn.Linear(16, 4), X)
        quantized = converted(program)
        build(program)
        if is_exported:
            export(quantized, X)

    recording = examine(script, run=False)
    assert recording.exceeding() == ["convert_pt2e"]
    found = [(each["rule"], each["source"]) for each in recording.findings("program 2")]
    assert found == [("float-weights", cause(converted))] * (not is_exported)


def test_a_wrapper_is_not_held_against_what_it_wraps(examine):
    recording = examine(lambda: export(nn.Sequential(quantize(nn.Linear(16, 4), X), nn.Softmax(-1)), X))
    assert recording.exceeding() == ["convert_pt2e"]


def test_dropout_that_is_turned_off_after_training(examine):
    def script():
        model = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 4))
        quantized = converted(export(model, X), prepare_qat_pt2e, is_qat=True)
        export(move_exported_model_to_eval(quantized), X)

    assert examine(script).exceeding() == ["convert_pt2e"]


@pytest.mark.parametrize("is_training", [True, False])
def test_a_norm_in_training_mode_is_named_before_it_is_folded(record, is_training):
    def forward(m, x):
        x = m.conv(x.view(4, 1, 4, 4))
        return m.norm(x)  # cause

    model = Net(forward, conv=nn.Conv2d(1, 2, 1), norm=nn.BatchNorm2d(2)).train(is_training)
    found = [(each["rule"], each["source"]) for each in record(lambda: quantize(model, X)).findings()]
    assert found == [("training-mode", cause(forward))] * is_training


def test_a_calibration_moves_the_state_on(examine):
    def forward(m, x):
        y = m.linear(x) - m.last
        m.last.copy_(x[:, :4])
        return y

    model = Net(forward, linear=nn.Linear(16, 4), last=torch.zeros(4, 4)).requires_grad_(False)
    recording = examine(lambda: build(export(quantize(model, X), X)), run=False)
    assert recording.exceeding() == ["convert_pt2e"]
    assert recording.findings() == []


def test_the_counter_of_a_norm_needs_no_first_value(record):
    model = Net(
        lambda m, x: (m.num_batches_tracked.add_(1), x.relu())[1], num_batches_tracked=torch.tensor(9)
    )
    assert record(lambda: to_edge(export(model, X)).to_executorch()).findings() == []


def test_a_pass_that_leaves_the_state_unchanged_gets_the_line_of_the_write(examine):
    class AddNothing(ExportPass):
        def call_operator(self, op, args, kwargs, meta):
            return super().call_operator(op, args, {"alpha": 0} if "add" in op.__name__ else kwargs, meta)

    model = Net(lambda m, x: (m.total.add_(x), x.relu())[1], total=torch.zeros(4, 16))
    recording = examine(lambda: to_edge(export(model, X)).transform([AddNothing()]), run=False)
    assert recording.stage("AddNothing")["accuracy"]["first"] == "aten_add_tensor"
