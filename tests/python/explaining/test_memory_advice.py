"""Advice that only the model's author can follow is followed here, and has to pay."""

import executorch.kernels.quantized  # noqa: F401
import pytest
import torch
from lowered import build, export, findings, line_of
from torch import nn
from torchao.quantization import (
    Int8DynamicActivationIntxWeightConfig,
    IntxWeightOnlyConfig,
    PerAxis,
    quantize_,
)

import passlens


class Writer(nn.Module):
    def __init__(self, keeps_all):
        super().__init__()
        self.table, self.head, self.keeps_all = nn.Embedding(9000, 32), nn.Linear(32, 9000), keeps_all

    def forward(self, tokens):
        hidden = self.table(tokens)  # table
        return self.head(hidden if self.keeps_all else hidden[:, -1:])  # head


class Cache(nn.Module):
    def __init__(self, by_slice):
        super().__init__()
        self.key, self.by_slice = nn.Linear(64, 64), by_slice
        self.register_buffer("cache", torch.zeros(1, 4096, 64))

    def forward(self, x, position):
        key = self.key(x)
        if self.by_slice:
            self.cache[:, 7:8] = key  # slice
        else:
            self.cache.index_copy_(1, position, key)  # index
        return self.cache[:, :8].sum(1)


@pytest.fixture
def explained(report, tmp_path):
    def explain(model, *inputs, run=False, **config):
        with passlens.record(tmp_path / "run.passlens", run=run):
            build(export(model.requires_grad_(False), *inputs), **config)
        return report("explain", tmp_path / "run.passlens")

    return explain


def in_int8(model):
    quantize_(
        model, Int8DynamicActivationIntxWeightConfig(weight_dtype=torch.int8, weight_granularity=PerAxis(0))
    )
    return model


def test_a_language_model_has_its_logits_table_and_head_named(explained):
    tokens = torch.randint(9000, (1, 64))
    before = explained(Writer(keeps_all=True), tokens)
    (logits,) = findings(before, "all-logits")
    assert logits["source"] == line_of(Writer, "# head")
    assert findings(before, "memory-peak") == findings(before, "float-table") == []

    after = explained(in_int8(Writer(keeps_all=False)), tokens)
    assert findings(after, "all-logits") == []
    assert after["memory"]["planned_bytes"] < before["memory"]["planned_bytes"] / 10
    (table,) = findings(after, "float-table")
    assert (table["source"], table["cure"]["kind"]) == (line_of(Writer, "# table"), "quantize-tables")


class Lookup(nn.Module):
    def __init__(self, by_index):
        super().__init__()
        self.table, self.head, self.by_index = nn.Embedding(300_000, 16), nn.Linear(16, 9000), by_index

    def forward(self, tokens):
        hidden = self.table.weight[tokens] if self.by_index else self.table(tokens)  # table
        return self.head(hidden)  # head


def test_a_table_that_is_indexed_and_a_head_of_another_size_are_named(explained):
    tokens = torch.randint(9000, (1, 64))
    (table,) = findings(explained(in_int8(Lookup(by_index=True)), tokens), "float-table")
    assert table["source"] == line_of(Lookup, "# table")
    assert "nn.Embedding" in table["remedy"]

    model = Lookup(by_index=False)
    quantize_(model.table, IntxWeightOnlyConfig(torch.int4, PerAxis(0)), lambda *_: True)
    after = explained(model, tokens, do_quant_fusion_and_const_prop=True)
    assert findings(after, "float-table") == []
    assert [each["source"] for each in findings(after, "all-logits")] == [line_of(Lookup, "# head")]


def test_a_write_to_one_row_rebuilds_the_cache_but_a_choice_does_not(explained):
    class Rows(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("cache", torch.zeros(2, 512, 64))
            self.register_buffer("fallback", torch.ones(2, 512, 64))

        def forward(self, x):
            self.cache[1, 7] = x  # row
            return torch.where(self.cache > 0, x, self.fallback)

    rebuilds = findings(explained(Rows(), torch.randn(64)), "cache-rebuild")
    assert [each["source"] for each in rebuilds] == [line_of(Rows, "# row")]


def test_a_cache_is_named_and_written_in_place(explained):
    inputs = torch.randn(1, 1, 64), torch.tensor([7])
    before = explained(Cache(by_slice=True), *inputs)
    (rebuild,) = findings(before, "cache-rebuild")
    assert rebuild["source"] == line_of(Cache, "# slice")
    assert findings(before, "float-cache") == []

    after = explained(in_int8(Cache(by_slice=False)), *inputs, run_reinplace_pass=True)
    assert findings(after, "cache-rebuild") == []
    assert after["memory"]["planned_bytes"] < 0.6 * before["memory"]["planned_bytes"]
    cache = after["memory"]["peak"][0]
    assert (cache["buffer"], cache["source"]) == ("cache", line_of(Cache, "# index"))
    assert [each["source"] for each in findings(after, "float-cache")] == [cache["source"]]
