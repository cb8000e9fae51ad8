"""Dynamic sizes: what the built program accepts, and what it computes at the ends of each range."""

import math

import pytest
import torch
from executorch.exir.passes.sym_shape_eval_pass import HintBasedSymShapeEvalPass
from pipelines import Net, build
from recorded import cause
from torch import nn
from torch.export import Dim, export

X = (torch.randn(8, 4),)


@pytest.mark.parametrize(
    ("size", "config", "rule"),
    [
        (Dim.AUTO, {}, "example-bound"),
        (Dim("n", max=50), {"sym_shape_eval_pass": HintBasedSymShapeEvalPass()}, "example-bound"),
        (4 * Dim("n", max=8), {}, "unenforced-multiple"),
    ],
)
def test_declared_against_accepted(record, size, config, rule):
    recording = record(lambda: build(export(nn.Tanh(), X, dynamic_shapes=({0: size},)), **config))
    assert [each["rule"] for each in recording.findings()] == [rule]


@pytest.mark.parametrize(
    ("bounds", "sizes"), [({}, [1, 21, 40]), ({"min": 0}, [0, 21, 40]), ({"min": 5}, [5, 23, 40])]
)
def test_both_ends_and_the_middle(examine, bounds, sizes):
    recording = examine(
        lambda: build(export(nn.Tanh(), X, dynamic_shapes=({0: Dim("n", max=40, **bounds)},)))
    )
    check = recording.checks()["sizes"]
    assert check["reason"] == f"The dynamic sizes were tried with {'; '.join(f'f32[{n}, 4]' for n in sizes)}."


def test_a_size_that_the_model_itself_refuses_is_no_fault(examine):
    model = Net(lambda m, x: x[1:].amax(0))
    recording = examine(lambda: build(export(model, X, dynamic_shapes=(({0: Dim.AUTO(max=20)},),))))
    assert recording.findings() == []
    assert "The model itself refuses 1 other size" in recording.checks()["sizes"]["reason"]


def test_an_edit_that_is_right_only_for_the_example(examine):
    def forward(m, x):
        total = x.sum(0)
        mean = total / x.shape[0]  # cause
        return mean.sin()

    def script():
        program = export(Net(forward), X, dynamic_shapes=(({0: Dim("n", max=40)},),))
        program.graph.find_nodes(op="call_function", target=torch.ops.aten.div.Tensor)[0].update_arg(1, 8)
        build(program)

    recording = examine(script)
    assert [(each["rule"], each["source"]) for each in recording.findings()] == [
        ("output-loss", cause(forward))
    ]
    assert recording.checks()["sizes"]["result"] == "failed"


def test_a_branch_that_the_export_took_for_every_size(examine):
    def forward(m, x):
        x = x.sin()
        if x.shape[0] > 1:
            x = x - x.mean(0)  # cause
        return x.exp()

    recording = examine(lambda: build(export(Net(forward), X, dynamic_shapes=(({0: Dim.AUTO(max=20)},),))))
    assert [(each["rule"], each["source"]) for each in recording.findings()] == [
        ("output-loss", cause(forward))
    ]


def test_a_size_that_an_edit_fixes_after_the_export(record):
    def forward(m, x):
        x = x.sin()
        return x.reshape(-1)  # cause

    def script():
        program = export(Net(forward), X, dynamic_shapes=(({0: Dim("n", max=40)},),))
        program.graph.find_nodes(op="call_function", target=torch.ops.aten.reshape.default)[0].update_arg(
            1, [32]
        )
        build(program)

    assert [(each["rule"], each["source"]) for each in record(script).findings()] == [
        ("frozen-size", cause(forward))
    ]


@pytest.mark.parametrize("maximum", [8, 20])
def test_a_bound_that_the_export_lowers(record, maximum):
    def forward(m, x):
        return (x[:8] if x.shape[0] > 8 else x).sin()  # cause

    shapes = (({0: Dim.AUTO(max=maximum)},),)
    found = record(lambda: export(Net(forward), (torch.ones(6),), dynamic_shapes=shapes)).findings()
    assert [(each["rule"], each["source"]) for each in found] == [("frozen-size", cause(forward))] * (
        maximum > 8
    )


def test_a_size_that_python_turned_into_a_number(examine):
    def findings(to_number):
        def forward(m, x):
            half = to_number(x.shape[0] / 2)
            return x.sum() + torch.ones(half)

        shapes = (({0: Dim.DYNAMIC(min=4, max=20)},),)
        return examine(lambda: build(export(Net(forward), X, dynamic_shapes=shapes))).findings()

    def with_int(size):
        return int(size)  # cause

    [found] = findings(with_int)
    assert found["source"] == cause(with_int)
    assert "/ 2) == 4" in found["message"]
    assert findings(math.trunc) == []


def test_the_line_that_needs_one_size_comes_before_a_question_about_strides(record):
    def forward(m, x):
        y = m.conv(x).flatten(2)
        return y + m.positions  # cause

    def script():
        model = Net(forward, conv=nn.Conv2d(3, 4, 2, 2), positions=torch.ones(1, 4, 16))
        with pytest.raises(Exception, match="Constraints violated"):
            export(model, (torch.ones(1, 3, 8, 8),), dynamic_shapes=(({3: Dim("w", min=4, max=32)},),))

    assert record(script).stage("export")["error"]["source"] == cause(forward)
