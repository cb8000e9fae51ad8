"""Rewritten models lower to a .pte, and ExecuTorch's runtime computes PyG's values with it."""

import os

import pytest
import torch
from executorch import exir
from executorch.runtime import Runtime

import dgcnn
import models
import passlens
import pointnet
import scatters
from harness import assert_same, export, operators, rewrite
from reference import SEEDS

# Lowering everything takes minutes, so by default these stand for the rest.
EVERYTHING = "PASSLENS_ALL_MODELS" in os.environ
NAMES = models.NAMES if EVERYTHING else ["interpolate", "fps-equal-clouds", "hetero", "sage-mul", "gat"]


def run_lowered(program, samples):
    pte = exir.to_edge(program).to_executorch().buffer
    method = Runtime.get().load_program(pte).load_method("forward")
    return [[output.clone() for output in method.execute(list(sample))] for sample in samples]


def test_dgcnn(cli, before, pyg_values):
    with passlens.substitutions():
        model = dgcnn.DGCNN().eval()
    model.load_state_dict(pyg_values["dgcnn"]["weights"])
    export(model, pointnet.clouds(0), before, batch_size=2)
    rewritten = rewrite(cli, before)
    assert rewritten.problems() == []
    program = rewritten.load()
    assert (
        operators(program).count("aten.topk.default") == 3
    )  # two searches and the pooling: edges are not sorted
    results = run_lowered(program, [pointnet.clouds(seed) for seed in SEEDS])
    for (got,), want in zip(results, pyg_values["dgcnn"]["results"], strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("name", NAMES)
def test_model(name, cli, before, pyg_values):
    with passlens.substitutions():
        model = models.build(name)
    model.load_state_dict(pyg_values[name]["weights"])
    export(model, models.graphs(0), before)
    results = run_lowered(rewrite(cli, before).load(), [models.graphs(seed) for seed in SEEDS])
    for (got,), want in zip(results, pyg_values[name]["results"], strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("name", scatters.CASES if EVERYTHING else ["int64"])
def test_scatter(name, cli, before):
    call, sample = scatters.CASES[name]
    export(scatters.Function(call), sample(0), before)
    samples = [sample(seed) for seed in SEEDS]
    program = rewrite(cli, before, passes="replace-scatter-reduce").load()
    for got, inputs in zip(run_lowered(program, samples), samples, strict=True):
        torch.testing.assert_close(got, call(*inputs), rtol=0, atol=0, equal_nan=True)
