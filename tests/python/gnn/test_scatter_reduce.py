"""replace-scatter-reduce, with PyTorch's own scatter_reduce as the judge."""

import math

import pytest
import torch

import scatters
from harness import export, operators, rewrite, run_static

PASS = "replace-scatter-reduce"


def replaced(cli, before, call, inputs):
    export(scatters.Function(call), inputs, before)
    program = rewrite(cli, before, passes=PASS).load()
    assert [name for name in operators(program) if "scatter_reduce" in name] == []
    return program


@pytest.mark.parametrize("name", scatters.CASES)
def test_every_reduction_equals_pytorch(name, cli, before):
    call, sample = scatters.CASES[name]
    program = replaced(cli, before, call, sample(0))
    assert ("aten.topk.default" in operators(program)) == (name not in scatters.WITHOUT_SORTING)
    samples = [sample(seed) for seed in range(1, 6)]
    for got, inputs in zip(run_static(program, samples), samples, strict=True):
        torch.testing.assert_close(got, call(*inputs), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("count", [1, 2, 3, 8, 9])
def test_all_values_may_go_to_one_entry(count, cli, before):
    inputs = torch.ones(2), torch.ones(count, dtype=torch.long), torch.arange(2.0, count + 2)
    program = replaced(cli, before, lambda x, index, src: x.scatter_reduce(0, index, src, "prod"), inputs)
    assert program.module()(*inputs).tolist() == [1, math.factorial(count + 1)]


def test_write_in_place_reaches_inputs_and_views(cli, before):
    def call(x, index, src):
        x[1:].scatter_reduce_(0, index, src, "amax")
        turned = (x * 2).t().clone().scatter_reduce_(1, index.t(), src.t(), "amin")
        return turned.t().view(-1)

    def sample():
        x, index, src = scatters.sampler((7, 3), (20, 3), 0)(2)
        return x, index % 6, src

    got, want = sample(), sample()
    assert torch.equal(replaced(cli, before, call, sample()).module()(*got), call(*want))
    assert torch.equal(got[0], want[0])
    assert not torch.equal(got[0], sample()[0])


@pytest.mark.parametrize(
    ("dtype", "shapes", "reason"),
    [
        (torch.complex64, None, "cannot compute it in complex64"),
        (
            torch.float32,
            ({}, {0: torch.export.Dim.DYNAMIC}, {0: torch.export.Dim.DYNAMIC}),
            "not a fixed shape",
        ),
    ],
)
def test_declines_with_a_reason(dtype, shapes, reason, call, before):
    model = scatters.Function(lambda x, index, src: x.scatter_reduce(0, index, src, "sum"))
    inputs = torch.ones(3, dtype=dtype), torch.tensor([0, 1, 1, 2]), torch.ones(4, dtype=dtype)
    torch.export.save(torch.export.export(model, inputs, dynamic_shapes=shapes and (shapes,)), before)
    assert reason in call("run", before, "--passes", PASS).stdout
    assert call("print", before, "--passes", PASS).stdout == call("print", before).stdout
