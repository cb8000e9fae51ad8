"""Finds a ruined part of an output whose SQNR is good, because the part's values are small.

The usual case is a detector that joins boxes of up to 640 and scores of up to 1 under one int8 scale. A sound
model has small channels that drown too, but its channels come in all sizes. So a part counts only if a wide
gap separates its sizes from those of the rest. A few indices can be small by chance, so they count only
where they lie together at one end of the dimension, as they do after a `cat`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

_GAP, _WIDE_GAP = 8, 32  # between the peaks of the part and of the rest
_RUINED, _CONTRAST = 12, 12  # dB of the part, and how many more the rest has
_INTACT = 30  # dB of the rest, where only a few indices are ruined. Noise on all would drown them too.
_FEWEST = 16  # elements
_RUN = 3  # indices side by side
_SHARE = 0.1  # of the dimension
_NEGLIGIBLE = 1e-3
_LONGEST = 4096  # of a dimension that is looked into


class RuinedPart(NamedTuple):
    output: int
    dimension: int | None  # None if the whole output is ruined
    indices: list[int]
    sqnr: float
    peak: float  # the part's largest magnitude
    other_peak: float

    def name(self) -> str:
        """Such as "indices 4 to 9 of dimension 1 of output 0"."""
        if self.dimension is None:
            return f"output {self.output}"
        first, last = self.indices[0], self.indices[-1]
        if first == last:
            which = f"index {first}"
        elif last - first + 1 == len(self.indices):
            which = f"indices {first} to {last}"
        else:
            which = f"indices {', '.join(map(str, self.indices[:4]))}{' and more' * (len(self.indices) > 4)}"
        return f"{which} of dimension {self.dimension} of output {self.output}"


class Slices:
    """The sums for each index of each dimension of one output, over all samples."""

    def __init__(self) -> None:
        # By dimension and length. The rows are signal power, error power, count and peak.
        self._sums: dict[tuple[int, int], Tensor] = {}

    def add(self, signal: Tensor, error: Tensor) -> None:
        signal, error = signal[..., None], error[..., None]  # so that a vector has a dimension to sum over
        powers = signal.square(), error.square()
        for dimension, length in enumerate(signal.shape):
            if 1 < length <= _LONGEST and signal.numel():
                others = [each for each in range(signal.dim()) if each != dimension]
                sums = self._sums.setdefault((dimension, length), signal.new_zeros(4, length))
                sums[0] += powers[0].sum(others)
                sums[1] += powers[1].sum(others)
                sums[2] += signal.numel() // length
                sums[3] = torch.maximum(sums[3], signal.amax(others))

    def ruined(self, output: int) -> RuinedPart | None:
        for (dimension, length), (signal, error, counts, peaks) in self._sums.items():
            order = peaks.argsort()
            order = order[peaks[order] > 0]
            if len(order) < 2 or peaks.max() <= 1:  # an unlikely class may well round to 0
                continue
            ranked = peaks[order]
            gaps = (ranked[1:] / ranked[:-1]).masked_fill(ranked[:-1] < _NEGLIGIBLE, 0)
            for split in (gaps >= _GAP).nonzero().flatten().tolist():
                small, large = order[: split + 1], order[split + 1 :]
                low, high = (10 * (signal[s].sum() / error[s].sum()).log10().item() for s in (small, large))
                indices, is_many = sorted(small.tolist()), counts[small].sum() >= _FEWEST
                is_at_an_end = indices[-1] == len(indices) - 1 or indices[0] == length - len(indices)
                is_run = len(small) >= _RUN and len(large) > 1
                is_joined = is_at_an_end and (is_run or (is_many and gaps[split] >= _WIDE_GAP))
                is_part = (is_joined and high >= _INTACT) or (is_many and len(indices) >= _SHARE * length)
                if is_part and is_ruined(low, high):
                    return RuinedPart(
                        output, dimension, indices, low, ranked[split].item(), ranked[-1].item()
                    )
        return None


def is_ruined(sqnr: float, sqnr_of_the_rest: float) -> bool:
    return sqnr < _RUINED and sqnr_of_the_rest >= max(sqnr, _RUINED / 2) + _CONTRAST


def is_telling(count: int, peak: float) -> bool:
    """Whether a whole output has enough values, and large enough ones, to be judged alone."""
    return count >= _FEWEST and peak >= _NEGLIGIBLE
