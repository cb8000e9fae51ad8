"""From a real pipeline with a planted fault to the finding that names it."""

import json

import pytest


@pytest.fixture
def steps(call):
    return lambda recording, *options: json.loads(call("steps", recording.path, "--json", *options).stdout)


def found(report, rule):
    return [finding for finding in report["findings"] if finding["rule"] == rule]


def test_a_sound_lowering_lists_its_passes_and_blames_none(planted, steps):
    report = steps(planted())
    passes = {each["name"]: each for each in report["passes"]}
    assert passes["to_backend"]["steps"] > 0
    assert passes["OpReplacePass"]["source"] == planted().stage("OpReplacePass")["source"]
    assert passes["RemoveNoopPass"]["steps"] == 0
    assert found(report, "accuracy") == found(report, "pass-failed") == found(report, "dtype-change") == []


def test_a_partition_lists_the_backends_passes(planted, steps):
    reports = [steps(planted(), "--model", track) for track in planted().tracks()[1:]]
    changing = {each["name"] for report in reports for each in report["passes"] if each["steps"]}
    assert {"FuseBatchNormPass", "FuseActivationPass"} <= changing


def test_a_changed_dtype(planted, steps):
    assert {finding["pass"] for finding in found(steps(planted("HalveResult")), "dtype-change")} == {
        "HalveResult"
    }


@pytest.mark.parametrize(
    ("name", "node"), [("SigmoidToRelu", "aten_relu_default_1"), ("ScaleWeight", "p_second_weight")]
)
def test_changed_values(planted, steps, name, node):
    assert [(each["pass"], each["node"]) for each in found(steps(planted(name)), "accuracy")] == [
        (name, node)
    ]


def test_healthy_quantization_gets_no_finding(quantized, steps):
    report = steps(quantized)
    assert "convert_pt2e" in [each["name"] for each in report["passes"]]
    assert found(report, "accuracy") == found(report, "quantization-loss") == []


def test_a_pass_that_threw(planted, steps):
    [finding] = found(steps(planted("Throw")), "pass-failed")
    assert finding["pass"] == "Throw"
    assert "no rule for sigmoid" in finding["message"]


def test_a_pass_that_killed_the_process(killed, steps):
    assert [finding["pass"] for finding in found(steps(killed), "pass-failed")] == ["crash"]
