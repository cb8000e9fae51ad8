"""Calls of scatter_reduce, by name: a function, and what makes its inputs from a seed."""

import math

import torch

REDUCTIONS = ("sum", "mean", "prod", "amax", "amin")


class Function(torch.nn.Module):
    def __init__(self, call):
        super().__init__()
        self.call = call

    def forward(self, *inputs):
        return self.call(*inputs)


def sampler(target, values, dim, index=None, dtype=torch.float32):
    """Values are small powers of two, so that no order of adding or multiplying them rounds."""

    def sample(seed):
        random = torch.Generator().manual_seed(seed)
        choices = torch.tensor([-2, -1, 0, 1, 1, 2, 4])
        x, src = (choices[torch.randint(7, shape, generator=random)].to(dtype) for shape in (target, values))
        if dtype.is_floating_point and seed % 2 and src.numel():
            for each in (x, src):
                each.view(-1)[torch.randint(each.numel(), (3,), generator=random)] = torch.tensor(
                    [math.nan, math.inf, -math.inf], dtype=dtype
                )
        places = torch.randint(target[dim], values if index is None else index, generator=random)
        return x, places.where(places != seed % target[dim], 0), src  # some entry gets no value

    return sample


def each_way(dim, places=lambda index, src: index, reductions=REDUCTIONS, then=lambda result: result):
    return lambda x, index, src: [
        then(x.scatter_reduce(dim, places(index, src), src, reduction, include_self=includes))
        for reduction in reductions
        for includes in (True, False)
    ]


def runs():
    return torch.arange(5).unsqueeze(1).expand(5, 4).reshape(20)


def rows(vector, src):
    return vector.view(-1, 1).expand_as(src)


def edited_runs(index, src):
    edges = torch.stack([index, runs()])
    edges[1, 3:9].copy_(index[3:9])
    return rows(edges[1], src)


def with_spare(index, src):
    return rows(torch.where(index % 3 == 0, runs(), 6), src)


VECTOR = sampler((7, 3), (20, 3), 0, (20,))
WITHOUT_SORTING = {
    "runs": (
        each_way(0, lambda index, src: rows(torch.stack([runs(), index]).flip(0).unbind()[1], src)),
        VECTOR,
    ),
    "runs-in-the-middle": (
        each_way(1, lambda index, src: torch.arange(5).repeat_interleave(4).view(1, 20, 1).expand_as(src)),
        sampler((2, 5, 3), (2, 20, 3), 1),
    ),
    "runs-with-gaps": (each_way(0, with_spare, then=lambda result: result[:6]), VECTOR),
    "empty": (each_way(0), sampler((7, 3), (0, 3), 0)),
}
CASES = {
    **WITHOUT_SORTING,
    "vector": (each_way(0, rows), VECTOR),
    "elementwise": (each_way(-2), sampler((2, 5, 3), (2, 9, 3), 1)),
    "narrow-index": (each_way(1), sampler((4, 5, 3), (3, 12, 4), 1, (2, 9, 2))),
    "edited-runs": (each_way(0, edited_runs), VECTOR),
    "spare-is-read": (each_way(0, with_spare), VECTOR),
    "int32": (each_way(0), sampler((7,), (20,), 0, dtype=torch.int32)),
    "int64": (each_way(0), sampler((7,), (20,), 0, dtype=torch.int64)),
    "float16": (each_way(0), sampler((7,), (12,), 0, dtype=torch.float16)),
    "bool": (
        each_way(0, reductions=("sum", "prod", "amax", "amin")),
        sampler((7,), (9,), 0, dtype=torch.bool),
    ),
}
