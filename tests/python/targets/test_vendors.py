"""Our predictions against the vendors' real partitioners."""

import json
from pathlib import Path

import pytest
import torch
from generated import generated
from vendors import outcome, qualcomm, samsung

# What the partitioners of older releases said about the same models.
STORED = json.loads((Path(__file__).parents[2] / "data/samsung-partitions.json").read_text())


@pytest.fixture
def check(call, tmp_path):
    def run(program, *flags):
        torch.export.save(program, tmp_path / "model.pt2")
        return json.loads(call("check", tmp_path / "model.pt2", *flags, "--json", code=None).stdout)

    return run


def counts(report):
    return {key: report[key] for key in ("partitions", "cpu")}


def rules(report, severity):
    return {each["rule"] for each in report["findings"] if each["severity"] == severity}


class Of(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize("release", STORED)
def test_older_samsung_releases(check, release):
    programs = {seed: torch.export.export(*generated(int(seed))) for seed in STORED[release]}
    flags = ("--target", "enn", "--executorch", release)
    assert {seed: counts(check(each, *flags)) for seed, each in programs.items()} == STORED[release]


# ExecuTorch fails on the views of model 28, and the tests below cover the float64 of model 15.
@pytest.mark.parametrize("seed", sorted(set(range(30)) - {15, 28}))
def test_samsung(check, seed):
    program = torch.export.export(*generated(seed, fussy=1))
    assert counts(check(program, "--target", "enn")) == outcome(samsung(program))


def with_dynamic_batch(seed):
    program = torch.export.export(*generated(seed, fussy=1), dynamic_shapes=[{0: torch.export.Dim.AUTO}] * 2)
    assert program.range_constraints
    return program


@pytest.mark.parametrize("seed", [8, 10, 14, 25, 33, 39])
def test_samsung_with_dynamic_shapes(check, seed):
    program = with_dynamic_batch(seed)
    assert counts(check(program, "--target", "enn")) == outcome(samsung(program))


@pytest.mark.parametrize("seed", [31, 37])
def test_a_miss_with_dynamic_shapes_is_called_approximate(check, seed):
    program = with_dynamic_batch(seed)
    report = check(program, "--target", "enn")
    assert counts(report) == outcome(samsung(program)) or "approximate" in rules(report, "note")


THROWING = {
    "topk": lambda x: x.topk(1, dim=0).values,
    "norm": lambda x: torch.layer_norm(x, (2, 4)),
    "float64": lambda x: x.double().sin(),
    "bfloat16": lambda x: x.bfloat16().relu(),
    "mask": lambda x: (x > 0)[None],
    "divisor": lambda x: torch.nn.functional.avg_pool2d(x[None, None], 2, 2, divisor_override=1),
    "format": lambda x: x[None, None].to(torch.float16, memory_format=torch.channels_last),
}


@pytest.mark.parametrize("case", THROWING)
def test_a_samsung_builder_that_throws_is_an_error(check, case):
    program = torch.export.export(Of(THROWING[case]), (torch.ones(2, 4),))
    assert "cpu-fallback" in rules(check(program, "--target", "enn"), "error")
    with pytest.raises((AssertionError, RuntimeError), match=r"(?i)support|Data type cannot be decided"):
        samsung(program)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.relu().bfloat16().sin().float().relu(),
        lambda x: (x.relu().nonzero() + 1, x.sigmoid()),
        lambda x: (x.relu().double() * x).sin(),
        lambda x: x.relu().cummax(0).values.sigmoid(),
        lambda x: torch.nn.functional.softplus(torch.where(x > 0, x, 0.0)),
    ],
    ids=["bfloat16", "data-dependent", "float64", "no builder", "a number from a decomposition"],
)
def test_qualcomm(check, function):
    model, inputs = Of(function), (torch.ones(2, 4),)
    report = check(torch.export.export(model, inputs), "--target", "qnn")
    real = outcome(qualcomm(model, inputs))
    # Its pipeline keeps dimension orders, in which a cast has another name.
    if casts := real["cpu"].pop("dim_order_ops._to_dim_order_copy.default", 0):
        real["cpu"]["aten._to_copy.default"] = casts
    assert counts(report) == real
    assert "float64" not in rules(report, "error")
