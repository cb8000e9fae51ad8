"""Real XNNPACK lowerings and PT2E quantizations."""

import math
from pathlib import Path

import pipelines
import pytest
import torch
from executorch.backends.xnnpack._passes import XNNPACKPassManager
from executorch.backends.xnnpack._passes.fuse_activation_pass import FuseActivationPass
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.backend.backend_api import to_backend
from executorch.exir.pass_base import PassResult
from recorded import Recording, cause, targets
from torch.export import export
from torchao import quantization
from torchao.quantization.pt2e import move_exported_model_to_eval

import passlens

PARTITION = "XnnpackBackend partition 1"


def test_a_lowering_has_its_passes_in_order(planted):
    recording = planted()
    wanted = ["export", "run_decompositions", "OpReplacePass", "XnnpackPartitioner", "to_backend"]
    wanted += ["SpecPropPass", "ToOutVarPass", "MemoryPlanningPass", "to_executorch"]
    assert [name for name in dict.fromkeys(recording.names()) if name in wanted] == wanted
    assert recording.unclosed == recording.failing() == []
    replace = recording.stage("OpReplacePass")
    assert replace["source"].startswith("executorch/exir/passes/replace_aten_with_edge_pass.py:")
    assert "seconds" in replace
    assert "executorch.exir.dialects.edge._ops.aten.tanh.default" in targets(replace)


def test_each_partition_has_the_backends_passes_and_none_of_their_patterns(planted):
    recording = planted()
    assert recording.tracks() == ["main", PARTITION, "XnnpackBackend partition 2"]
    passes = [each.__name__ for each in XNNPACKPassManager(None).passes]
    for track in recording.tracks()[1:]:
        names = [name for name in recording.names(track) if name != "(between passes)"]
        assert names == ["(input)", *passes, "XnnpackBackend.preprocess"]


def test_verdicts_are_what_was_delegated(planted):
    verdicts = planted().stage("XnnpackPartitioner")["verdicts"]
    assert verdicts["aten_cumsum_default"] is None
    assert verdicts["aten_convolution_default"] != verdicts["aten_tanh_default"]
    left = planted().stage("to_backend")["state"]["main"]
    assert {name for name in verdicts if name in left and "getitem" not in name} == {
        name for name, tag in verdicts.items() if tag is None
    }


def test_sound_passes_are_all_run_and_none_is_blamed(planted):
    recording = planted()
    assert recording.exceeding() == []
    delegated = recording.stages.index(recording.stage("to_backend"))
    assert all(stage["accuracy"]["error"] < 1e-5 for stage in recording.stages[:delegated])
    assert all(set(stage["accuracy"]) == {"note"} for stage in recording.stages[delegated:])
    # These two change weights and drop an activation, so they show that a partition runs as XNNPACK means it.
    fusing = [stage for stage in recording.stages if "graphs" in stage and stage["stage"].startswith("Fuse")]
    assert [stage["stage"] for stage in fusing] == ["FuseBatchNormPass", "FuseActivationPass"]


def test_the_program_is_the_same_without_recording(planted):
    assert pipelines.lower(export(*pipelines.example())).buffer == planted().outcome.buffer


def test_a_pass_that_changes_a_dtype(planted):
    recording = planted("HalveResult")
    assert recording.exceeding() == ["HalveResult"]
    stage = recording.stage("HalveResult")
    assert stage["state"]["main"]["aten_tanh_default"]["type"] == "f16[2, 3]"
    assert stage["accuracy"]["note"] == "Output 0 changed from f32[2, 3] to f16[2, 3]."
    assert stage["accuracy"]["first"] == "dim_order_ops__to_dim_order_copy_default"


def test_a_pass_that_changes_values(planted):
    recording = planted("SigmoidToRelu")
    assert recording.exceeding() == ["SigmoidToRelu"]
    accuracy = recording.stage("SigmoidToRelu")["accuracy"]
    assert accuracy["first"] == "aten_relu_default_1"
    assert accuracy["sqnr"]["aten_relu_default"] == math.inf
    assert accuracy["sqnr"]["aten_relu_default_1"] < 10


def test_a_pass_that_changes_only_weights(planted):
    recording = planted("ScaleWeight")
    assert recording.exceeding() == ["ScaleWeight"]
    stage = recording.stage("ScaleWeight")
    assert "graphs" not in stage
    assert stage["accuracy"]["first"] == "p_second_weight"
    assert stage["accuracy"]["sqnr"]["p_second_weight"] == pytest.approx(20 * math.log10(2), abs=0.01)


def test_a_pass_that_throws(planted):
    recording = planted("Throw")
    assert "running the 'Throw' pass" in str(recording.outcome)
    assert recording.failing() == ["Throw"]
    error = recording.stage("Throw")["error"]
    assert error["message"].startswith("ValueError: no rule for sigmoid")
    assert (error["node"], error["source"]) == ("aten_sigmoid_default", cause(pipelines.Network.forward))
    assert "in call_operator" in error["traceback"]
    assert recording.unclosed == []


def test_a_fault_in_a_backend_pass(record, monkeypatch):
    monkeypatch.setattr(FuseActivationPass, "call", lambda _, module: pipelines.SigmoidToRelu().call(module))
    program = export(torch.nn.Sigmoid(), (torch.randn(4),))
    recording = record(
        lambda: to_backend(to_edge(program).exported_program(), XnnpackPartitioner()), accuracy=True
    )
    assert recording.exceeding() == ["FuseActivationPass"]
    assert recording.stage("FuseActivationPass", PARTITION)["accuracy"]["first"] == "aten_relu_default"


def test_methods_keep_their_own_tracks(record):
    def function_pass(module):
        return PassResult(module, False)

    def pipeline():
        programs = {
            "one": export(torch.nn.Tanh(), (torch.randn(4),)),
            "two": export(torch.nn.Linear(2, 3), (torch.randn(1, 2),)),
        }
        to_edge(programs).to_executorch(ExecutorchBackendConfig(passes=[function_pass]))

    recording = record(pipeline, accuracy=True)
    assert recording.tracks() == ["main", "program 2"]
    assert recording.exceeding() == recording.unclosed == []
    for track, operator in (("main", "tanh"), ("program 2", "addmm")):
        for name in ("OpReplacePass", "to_edge", "function_pass", "to_executorch"):
            assert operator in targets(recording.stage(name, track))[-1]
        assert recording.stage("to_executorch", track)["accuracy"] == {
            "note": "Not run: the operators are out-variants."
        }


def test_quantization_is_blamed_on_convert(quantized):
    assert quantized.names()[0] == "export"
    assert any("activation_post_process" in target for target in targets(quantized.stage("prepare_pt2e")))
    assert quantized.exceeding() == ["convert_pt2e"]
    model, inputs = pipelines.example()
    error = (quantized.outcome(*inputs) - model(*inputs)).abs().max().item()
    assert quantized.stages[-1]["accuracy"]["error"] == pytest.approx(error, rel=1e-4)


def test_accuracy_runs_do_not_calibrate_the_observers(quantized):
    assert pipelines.quantize(*pipelines.example()).code == quantized.outcome.code


def test_the_layer_that_quantization_broke(record):
    def miscalibrate(prepared):
        [layer] = [node for node in prepared.graph.nodes if node.name == "linear"]
        prepared.get_submodule(next(iter(layer.users)).target)(torch.tensor([-300.0, 300.0]))

    recording = record(
        lambda: pipelines.quantize(*pipelines.example(), miscalibrate), accuracy=True, rtol=0.03
    )
    assert recording.exceeding() == ["convert_pt2e"]
    stage = recording.stage("convert_pt2e")
    nodes, accuracy = stage["state"]["main"], stage["accuracy"]
    quantize = nodes[nodes[accuracy["first"]]["args"][0]["node"]]
    assert quantize["args"][0] == {"node": "linear"}
    assert accuracy["sqnr"][accuracy["first"]] < 10 < 30 < accuracy["sqnr"]["linear"]


def test_patterns_that_torchao_exports_are_not_programs(record):
    module = export(torch.nn.Dropout(), (torch.ones(2),)).module()
    assert record(lambda: move_exported_model_to_eval(module)).stages == []


def test_the_sample_is_a_whole_recording_without_absolute_paths():
    sample = Recording(Path(__file__).parents[3] / "resources/samples/lowering.passlens")
    assert sample.exceeding() == ["convert_pt2e"]
    assert PARTITION in sample.tracks()
    assert sample.unclosed == []
    assert not [text for text in sample.strings if 'File "/' in text]
    assert not [stage for stage in sample.stages if stage.get("source", "").startswith("/")]


def test_rounding_is_blamed_on_no_pass_while_executorch_hides_the_quantize_calls(record):
    """It moves the operators that a backend wants whole to a namespace of its own, and decomposes silu."""

    def pipeline():
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.SiLU(), torch.nn.Linear(64, 64)).eval()
        quantization.quantize_(model, quantization.Int8DynamicActivationIntxWeightConfig(torch.int4))
        pipelines.lower(torch.export.export(model, (torch.randn(16384, 64),)))

    assert record(pipeline, accuracy=True).exceeding() == []


def test_int8_rounding_is_blamed_on_no_pass(record):
    """The two passes differ in the last bit, and the quantize after them sits on the edge of two integers."""

    def graph(nudge):
        def forward(x):
            arguments = (0.1, 0, -128, 127, torch.int8)
            integers = torch.ops.quantized_decomposed.quantize_per_tensor.default(x + nudge, *arguments)
            return torch.ops.quantized_decomposed.dequantize_per_tensor.default(integers, *arguments)

        return torch.fx.symbolic_trace(forward)

    def pipeline():
        for label, nudge in (("start", -1e-7), ("last bit", 1e-7), ("fault", 0.11)):
            passlens.snapshot(graph(nudge), label)

    x = torch.tensor([0.05, 1.0])
    assert not torch.equal(graph(-1e-7)(x), graph(1e-7)(x))
    assert record(pipeline, accuracy=True, inputs=(x,)).exceeding() == ["fault"]
