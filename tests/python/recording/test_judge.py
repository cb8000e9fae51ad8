"""The Judge, on tensors alone."""

import math

import pytest
import torch

from passlens._judge import BEST, compare, score


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("huge", [-1e9, -1e4, 3e3, -3e38, math.inf])
def test_a_huge_element_hides_no_other(huge):
    want = torch.randn(50)
    want[0] = huge
    assert not compare(want, want * (1 + 1e-6)).exceeds
    assert compare(want, want + 0.01).exceeds


def test_a_sum_that_cancels_is_allowed_the_error_of_its_terms():
    want = torch.randn(1000) * 100
    assert not compare(want, want + 1e-3).exceeds


def test_types_shapes_and_special_values():
    ones, nan = torch.ones(2), torch.tensor([math.nan, 1])
    assert not compare(nan, nan.clone()).exceeds
    assert compare(ones, nan)[:2] == compare(nan, ones)[:2] == (True, math.inf)
    assert compare(ones, ones[None]).change == "shape [2] became [1, 2]"
    assert compare(ones, ones.half()).exceeds
    assert compare(torch.tensor(2**60), torch.tensor(2**60 + 1)).exceeds


def test_the_figures_over_samples():
    want = [torch.randn(4, 10) for _ in range(5)]
    got = [each + torch.randn(4, 10) * (0.5 if n == 3 else 0.01) for n, each in enumerate(want)]
    result, a, b = score(want, got), torch.cat(want), torch.cat(got)
    assert (result.samples, result.worst_sample, result.ruined) == (5, 3, [])
    assert result.sqnr == pytest.approx(20 * math.log10(a.norm() / (a - b).norm()), abs=1e-3)
    assert result.top1 == pytest.approx((a.argmax(1) == b.argmax(1)).float().mean().item())
    kl = torch.nn.functional.kl_div(b.log_softmax(1), a.softmax(1), reduction="batchmean")
    assert result.kl == pytest.approx(kl.item(), rel=1e-3)
    assert score(want, want).sqnr == BEST
    assert score(want, [each.T for each in want]).sqnr == -BEST


def test_a_mask_is_no_signal():
    want = torch.randn(8, 8) + torch.full((8, 8), -1e9).triu(1)
    assert score([want], [want + torch.randn(8, 8)]).sqnr < 5


def int8(values):
    step = (values.max() - values.min()) / 255
    return (values / step).round() * step


def test_scores_that_share_a_scale_with_boxes_are_a_ruined_part():
    want = torch.cat([torch.rand(1, 4, 50) * 640, torch.rand(1, 6, 50)], 1)
    result = score([want], [int8(want)])
    assert result.sqnr > 40
    assert [part.name() for part in result.ruined] == ["indices 4 to 9 of dimension 1 of output 0"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.randn(1, 64, 7, 7) * torch.logspace(-3, 1, 64).view(-1, 1, 1),
        lambda: (torch.randn(1, 21, 8, 8) + 9 * (torch.arange(21) < 2).view(-1, 1, 1)).softmax(1),
        lambda: torch.randn(1, 32, 8, 8).relu() * (torch.arange(32) % 2).view(-1, 1, 1),
    ],
)
def test_small_channels_of_a_sound_model_are_not(make):
    want = make()
    assert score([want], [int8(want)]).ruined == []


def test_class_numbers_are_judged_by_the_share_that_changes():
    want = torch.randint(1, 5, (100,))
    assert score([want], [torch.cat([want[:5] + 500, want[5:]])]).sqnr == pytest.approx(26, abs=0.1)
    small_object = torch.arange(1000) < 10
    assert score([small_object], [torch.zeros_like(small_object)]).sqnr == 0


@pytest.mark.parametrize(
    ("rows", "large", "small", "name"), [(20, 34, 1, "index 34"), (1, 4, 8, "indices 4 to 11")]
)
def test_a_few_scores_at_the_end_are_a_ruined_part(rows, large, small, name):
    want = torch.cat([100 + torch.rand(rows, large) * 500, 0.2 + torch.rand(rows, small) / 2], 1)
    assert [part.name() for part in score([want], [int8(want)]).ruined] == [
        f"{name} of dimension 1 of output 0"
    ]
