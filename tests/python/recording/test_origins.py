"""Where each node comes from."""

import copy

import pipelines
import torch
from executorch.exir import to_edge
from torch.export import export


def origins(stage):
    return {name: node.get("origin") for name, node in stage["state"]["main"].items()}


def test_nodes_lead_back_to_the_export_through_a_lowering(planted):
    recording = planted()
    assert [stage["stage"] for stage in recording.stages if stage.get("root")] == [
        "export",
        "(input)",
        "(input)",
    ]
    assert set(origins(recording.stage("export")).values()) == {None}
    wanted = {"aten_linear_default_1": "linear_1", "aten_view_copy_default": "flatten", "x": "x"}
    assert wanted.items() <= origins(recording.stage("XnnpackPartitioner")).items()
    assert origins(recording.stage("(input)", "XnnpackBackend partition 2"))["aten_tanh_default"] == "tanh"
    assert origins(recording.stage("to_executorch"))["aten_cumsum_default"] == "cumsum"


def test_a_delegate_names_its_track_and_has_no_origin(planted):
    nodes = planted().stage("to_executorch")["state"]["main"].values()
    lowered = [(node["backend"], node["track"]) for node in nodes if "backend" in node]
    assert lowered == [("XnnpackBackend", track) for track in planted().tracks()[1:]]
    calls = [node for node in nodes if node["target"].endswith("executorch_call_delegate")]
    assert [("origin" in node, "handle" in node) for node in calls] == [(False, True)] * 2


def test_a_copy_of_the_export_keeps_its_origins(record):
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.SiLU())
    recording = record(lambda: to_edge(copy.deepcopy(export(model, (torch.ones(1, 2),)))))
    found = list(origins(recording.stage("to_edge")).values())
    assert found == ["p_0_weight", "p_0_bias", "input", "linear", "linear", "silu", "silu", None]


def test_a_second_export_refers_to_the_first_and_keeps_what_stayed_in_float(record):
    model, inputs = pipelines.example()
    last = record(lambda: export(pipelines.quantize(model, inputs), inputs)).stages[-1]
    assert last["root"]
    assert {"p_second_bias": "p_second_bias", "linear_1": "linear_1"}.items() <= origins(last).items()
    assert {name for name, node in last["state"]["main"].items() if node.get("float")} >= {"cumsum", "tanh"}
    assert "float" not in last["state"]["main"]["linear"]
