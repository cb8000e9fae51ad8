"""`diff` tells apart programs whose nodes are the same, and whose behaviour is not."""

import json

import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn
from torch.export import Dim

X = torch.ones(2, 3, 4, 4)


class Model(nn.Module):
    def __init__(self, function, fill=1.0):
        super().__init__()
        self.function = function
        self.weight = nn.Parameter(torch.full([4], fill))
        self.register_buffer("first", torch.zeros(X.shape))
        self.register_buffer("second", torch.zeros(X.shape))
        self.constant = torch.full([4], 2.0)

    def forward(self, x, y):
        return self.function(self, x, y)


def export(function=lambda m, x, y: x - y, x=X, fill=1.0, **options):
    return torch.export.export(Model(function, fill), (x, X.clone()), **options)


def rows(**bounds):
    return export(dynamic_shapes=[{0: Dim("rows", **bounds)}] * 2)


def read_then_write(m, x, y):
    read = m.first * 2
    m.first[0].add_(1)
    return read


def write_then_read(m, x, y):
    m.first[0].add_(1)
    return m.first * 2


def written(name):
    def forward(m, x, y):
        getattr(m, name).copy_(m.first + m.second + x)
        return y * 2

    return export(forward)


PAIRS = {
    "a read across a write": lambda: (export(read_then_write), export(write_then_read)),
    "swapped inputs": lambda: (export(), export(lambda m, x, y: y - x)),
    "swapped keys": lambda: (
        export(lambda m, x, y: {"a": x.sin(), "b": y.cos()}),
        export(lambda m, x, y: {"b": x.sin(), "a": y.cos()}),
    ),
    "a tuple and a list": lambda: (export(lambda m, x, y: (x + y, x)), export(lambda m, x, y: [x + y, x])),
    "another buffer": lambda: (written("first"), written("second")),
    "another buffer, functional": lambda: [
        written(name).run_decompositions() for name in ("first", "second")
    ],
    "an upper bound": lambda: (rows(max=8), rows(max=16)),
    "a lower bound": lambda: (rows(min=1, max=8), rows(min=2, max=8)),
    "a layout": lambda: (export(), export(x=X.contiguous(memory_format=torch.channels_last))),
}


@pytest.fixture
def saved(tmp_path):
    def save(*programs):
        paths = [tmp_path / f"{number}.pt2" for number in range(len(programs))]
        for program, path in zip(programs, paths, strict=True):
            torch.export.save(program, path)
        return paths

    return save


@pytest.mark.parametrize("pair", PAIRS)
def test_a_difference_is_seen(call, saved, pair):
    before, after = saved(*PAIRS[pair]())
    call("diff", before, after, code=1)
    call("diff", after, before, code=1)
    call("diff", after, after)


def test_another_name_for_a_size_is_no_difference(call, saved):
    other = export(dynamic_shapes=[{0: Dim("batch", max=8)}] * 2)
    assert "Not compared" in call("diff", *saved(rows(max=8), other)).stdout


def test_info_shows_a_layout(call, saved):
    (path,) = saved(export(x=X.contiguous(memory_format=torch.channels_last)))
    assert "channels last" in call("info", path).stdout


def test_weights_count_on_request(call, saved):
    paths = saved(*(export(lambda m, x, y: x * m.weight + m.constant, fill=fill) for fill in (1.0, 2.0)))
    assert json.loads(call("diff", *paths, "--json").stdout)["weights"] == ["weight"]
    call("diff", *paths, "--weights", code=1)
    call("diff", paths[0], paths[0], "--weights")


def test_delegates_and_every_method_are_compared(call, tmp_path):
    def built(name, **methods):
        programs = {method: export(function) for method, function in methods.items()}
        edge = to_edge_transform_and_lower(programs, partitioner=[XnnpackPartitioner()])
        (tmp_path / name).write_bytes(edge.to_executorch().buffer)
        return tmp_path / name

    add, multiply = (lambda m, x, y: x + y), (lambda m, x, y: x * y)
    first = built("first.pte", forward=add, other=add)
    second = built("second.pte", forward=add, other=multiply)
    assert "--model other" in call("diff", first, second, code=1).stdout
    call("diff", first, second, "--model", "other", code=1)
    call("diff", first, second, "--model", "forward")
