"""Passes keep every write and every check. PyTorch runs the model before and after."""

import pytest
import torch
from torch import nn


@torch.library.custom_op("passlens_test::bump", mutates_args=["state"])
def bump(amount: torch.Tensor, state: torch.Tensor) -> None:
    state.add_(amount)


class Stateful(nn.Module):
    """`effect` runs in a no_grad block that only dead code reads. PyTorch loads no block without a result."""

    def __init__(self, effect):
        super().__init__()
        self.effect = effect
        self.weight = nn.Parameter(torch.ones(2, 4))
        self.register_buffer("first", torch.zeros(4))
        self.register_buffer("second", torch.ones(4))

    def forward(self, x):
        with torch.no_grad():
            self.effect(self, x)
            unused = x.exp()
        unused.neg()
        return x * self.first + self.second * self.weight + torch.arange(4.0)


EFFECTS = {
    "list": lambda m, x: torch._foreach_add_([m.first, m.second], 1.0),
    "list of views": lambda m, x: torch._foreach_mul_([m.second[:2], m.weight[1]], 3.0),
    "custom operator": lambda m, x: bump(x, m.first),
    "out": lambda m, x: torch.add(m.first, x, out=m.first),
    "out, second result": lambda m, x: torch.aminmax(x.expand(2, 4), dim=0, out=(x.clone(), m.second)),
    "row of a parameter": lambda m, x: m.weight[0].mul_(2),
    "item of a split": lambda m, x: m.weight.unbind()[1].add_(x),
    "view of a view": lambda m, x: m.weight.t()[1:].detach().zero_(),
    "index": lambda m, x: m.first.index_put_((torch.tensor([1]),), x[:1], accumulate=True),
    "input": lambda m, x: x.reshape(2, 2).add_(1),
    "running statistics": lambda m, x: nn.functional.batch_norm(
        x * m.weight, m.first, m.second, training=True
    ),
    "complex constant": lambda m, x: m.first.add_(((x * (1 - 2.5e-3j) + 1e20j) * -1j).real / 1e20),
}
PASSES = ["eliminate-dead-code", "replace-arange-args", "inline-no-grad,eliminate-dead-code", "static-shapes"]


@pytest.fixture
def rewritten(call, tmp_path):
    """The model as PyTorch loads it, before the passes and after each of them."""

    def run(model, inputs, pipelines):
        torch.export.save(torch.export.export(model, inputs), tmp_path / "before.pt2")
        yield torch.export.load(tmp_path / "before.pt2").module()
        for passes in pipelines:
            call("run", tmp_path / "before.pt2", "--passes", passes, "-o", tmp_path / "after.pt2")
            yield torch.export.load(tmp_path / "after.pt2").module()

    return run


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_write_survives(rewritten, effect):
    modules = rewritten(Stateful(EFFECTS[effect]), (torch.ones(4),), PASSES)
    want, *others = ([module(torch.arange(1.0, 5)) for _ in range(2)] for module in modules)
    for got in others:
        torch.testing.assert_close(got, want, rtol=0, atol=0)


def test_an_assertion_survives(rewritten):
    model = Stateful(lambda m, x: torch._assert_async(x.sum() > 0, "the sum is negative"))
    for module in rewritten(model, (torch.ones(4),), PASSES):
        with pytest.raises(RuntimeError, match="the sum is negative"):
            module(-torch.ones(4))


def test_a_block_without_effects_goes(rewritten):
    _, after = rewritten(Stateful(lambda m, x: x.exp().add_(m.first)), (torch.ones(4),), PASSES[:1])
    assert "wrap_with_set_grad_enabled" not in str(after.graph)


class OverwrittenIndex(nn.Module):
    def __init__(self, write):
        super().__init__()
        self.write = write

    def forward(self, x, rows):
        index = rows.view(-1, 1).expand(4, 2)
        self.write(rows)
        return x.new_zeros(4, 2).scatter_reduce(0, index, x, "amax", include_self=False)


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: rows[:2].fill_(3),
        lambda rows: torch._foreach_mul_([rows], 0),
        lambda rows: torch.clamp(rows, max=1, out=rows),
    ],
    ids=["view", "list", "out"],
)
def test_a_scatter_sees_a_write_to_its_index(rewritten, write):
    x = torch.arange(8.0).view(4, 2)
    before, after = rewritten(OverwrittenIndex(write), (x, torch.arange(4)), ["static-shapes"])
    assert torch.equal(after(x, torch.arange(4)), before(x, torch.arange(4)))
