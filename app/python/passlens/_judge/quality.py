"""How near a program's outputs are to the model's, over any number of samples. It keeps only sums."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from passlens._judge import parts, sizes
from passlens._judge.parts import RuinedPart

BEST = 150.0  # dB, which stands for equal values


def decibels(noise: float) -> float:
    """`noise` is the power of the error, relative to that of the signal."""
    return max(min(0 - 10 * math.log10(noise), BEST), -BEST) if noise > 0 else BEST


def relative_noise(want: Tensor, got: Tensor) -> float:
    """What `decibels` takes. Unlike decibels, these can be averaged."""
    if want.shape != got.shape:
        return 1.0
    signal, error = sizes.signal_and_error(want, got)
    return _ratio(error.square().sum().item(), signal.square().sum().item())


def power(want: Tensor) -> float:
    """Of the signal that `relative_noise` divides by."""
    return max(sizes.signal_and_error(want, want)[0].square().sum().item(), 1e-60)


class Score(NamedTuple):
    samples: int
    sample_size: int  # how many numbers were compared for each sample, on average
    sqnr: float  # in decibels, of the float outputs of all samples together, between -BEST and BEST
    worst_sqnr: float
    worst_sample: int  # from 0
    by_sample: list[float]
    top1: float | None  # the share of equal argmaxes over the last dimension of the first float output
    kl: float | None  # the mean KL divergence of those rows in nats, if they can be logits
    ruined: list[RuinedPart]
    change: str  # the first difference in the number or the shapes of the outputs
    rows: int = 0  # that `top1` is a share of
    fewest: int = 0  # numbers in one output, over all samples


def score(wanted: Iterable[Any], got: Iterable[Any]) -> Score:
    """Takes the outputs for each sample."""
    quality = Quality()
    for pair in zip(wanted, got, strict=True):
        quality.add(*pair)
    return quality.score()


@dataclass
class _Output:
    signal: float = 0.0
    error: float = 0.0
    count: int = 0
    peak: float = 0.0
    slices: parts.Slices = field(default_factory=parts.Slices)


class _Labels(NamedTuple):
    """Counts integers. Those that are 0 on both sides are background, which would hide a lost object."""

    changed: int = 0
    present: int = 0

    def plus(self, want: Tensor, got: Tensor) -> "_Labels":
        changed, present = (want != got).sum(), ((want != 0) | (got != 0)).sum()
        return _Labels(self.changed + int(changed), self.present + int(present))

    def lessen(self, noise: float) -> float:
        """The distance between two class numbers means nothing. So one changed label in ten is 20 dB."""
        return min(noise, (self.changed / self.present) ** 2) if self.present else noise


class Quality:
    def __init__(self) -> None:
        self._outputs: dict[int, _Output] = defaultdict(_Output)
        self._by_sample: list[float] = []
        self._rows = self._equal_rows = self._logit_rows = 0
        self._kl = 0.0
        self._change = ""
        self._labels = _Labels()

    def add(self, want: Any, got: Any) -> None:
        """Takes the outputs for one sample, nested or flat. Integers count only if there are no floats."""
        wanted, results = _tensors(want), _tensors(got)
        pairs = list(enumerate(zip(wanted, results, strict=False)))
        changes = [
            f"the shape {list(a.shape)} of output {number} became {list(b.shape)}"
            for number, (a, b) in pairs
            if a.shape != b.shape
        ]
        if len(wanted) != len(results):
            changes = [f"{len(wanted)} outputs became {len(results)}"]
        if changes:
            self._change = self._change or changes[0]
            self._by_sample.append(-BEST)
            return
        floats = [(number, (a, b)) for number, (a, b) in pairs if a.is_floating_point() or a.is_complex()]
        all_signal, all_error, labels = 0.0, 0.0, _Labels()
        for number, pair in floats or pairs:
            signal, error = sizes.signal_and_error(*pair)
            powers, output = (
                (signal.square().sum().item(), error.square().sum().item()),
                self._outputs[number],
            )
            output.signal, output.error = output.signal + powers[0], output.error + powers[1]
            output.count, output.peak = output.count + signal.numel(), max(output.peak, sizes.largest(signal))
            if floats:
                output.slices.add(signal, error)
            else:
                labels, self._labels = labels.plus(*pair), self._labels.plus(*pair)
            all_signal, all_error = all_signal + powers[0], all_error + powers[1]
        self._by_sample.append(decibels(labels.lessen(_ratio(all_error, all_signal))))
        if floats:
            self._add_rows(*floats[0][1])

    def score(self) -> Score:
        outputs = self._outputs.values()
        noise = _ratio(sum(each.error for each in outputs), sum(each.signal for each in outputs))
        sqnr, ruined = decibels(self._labels.lessen(noise)), []
        for number, output in () if self._labels.present else self._outputs.items():
            own = decibels(_ratio(output.error, output.signal))
            if parts.is_ruined(own, sqnr) and parts.is_telling(output.count, output.peak):
                ruined.append(RuinedPart(number, None, [], own, output.peak, max(o.peak for o in outputs)))
            elif part := output.slices.ruined(number):
                ruined.append(part)
        worst = min(self._by_sample, default=BEST)
        return Score(
            samples=len(self._by_sample),
            sample_size=sum(each.count for each in outputs) // max(len(self._by_sample), 1),
            sqnr=-BEST if self._change else sqnr,
            worst_sqnr=worst,
            worst_sample=self._by_sample.index(worst) if self._by_sample else 0,
            by_sample=list(self._by_sample),
            top1=self._equal_rows / self._rows if self._rows else None,
            kl=max(self._kl / self._logit_rows, 0) if self._logit_rows and math.isfinite(self._kl) else None,
            ruined=ruined,
            change=self._change,
            rows=self._rows,
            fewest=min((each.count for each in outputs if each.count), default=0),
        )

    def _add_rows(self, want: Tensor, got: Tensor) -> None:
        if want.is_complex() or got.is_complex() or not want.dim() or want.shape[-1] < 2 or not want.numel():
            return
        want, got = want.detach().cpu().float(), got.detach().cpu().float()
        rows = want.numel() // want.shape[-1]
        self._rows += rows
        self._equal_rows += int((want.argmax(-1) == got.argmax(-1)).sum())
        if want.dim() <= 3 and want.min() < 0:  # neither a picture nor probabilities
            ours, theirs = want.log_softmax(-1), got.log_softmax(-1)
            self._kl += (ours.exp() * (ours - theirs)).masked_fill(ours.exp() == 0, 0).sum().item()
            self._logit_rows += rows


def _tensors(outputs: Any) -> list[Tensor]:
    leaves = pytree.tree_leaves(outputs)
    return [torch.as_tensor(leaf) for leaf in leaves if isinstance(leaf, (Tensor, int, float))]


def _ratio(error: float, signal: float) -> float:
    return error / max(signal, 1e-60)
