"""Every model, exported and rewritten, computes what PyG does on inputs that the export never saw."""

import math

import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric import utils

import models
import passlens
import pointnet
from harness import assert_same, export, opaque_nodes, operators, rewrite, run_static
from passlens._verify import compare, compare_files
from reference import SEEDS

SAMPLES = [models.graphs(seed) for seed in SEEDS]
NOT_PORTABLE = ("aten.sort", "aten.argsort", "aten.scatter_reduce", "aten.nonzero")


@pytest.mark.parametrize("name", models.NAMES)
def test_model_is_static_and_right(name, cli, before, pyg_values):
    wanted = pyg_values[name]["results"]
    with passlens.substitutions():
        model = models.build(name)
        model.load_state_dict(pyg_values[name]["weights"])
        assert_same(model(*SAMPLES[0]), wanted[0])

    exported = export(model, models.graphs(0), before)
    rewritten = rewrite(cli, before)
    assert [rule for rule, _ in rewritten.problems()] == (["padding-regrouped"] if name == "xconv" else [])
    program = rewritten.load()
    assert [each for each in operators(program) if each.startswith(NOT_PORTABLE)] == []
    for got, want in zip(run_static(program, SAMPLES), wanted, strict=True):
        assert_same(got, want)
    assert [each.text for each in compare(before, exported, rewritten.path, program) if not each.agrees] == []


def test_pointnet_needs_only_the_batch_size(cli, before, pyg_values):
    model = pointnet.PointNet2().eval()
    model.load_state_dict(pyg_values["pointnet++"]["weights"])
    with pytest.raises(ValueError, match=r"fps would read the number of graphs.*`batch_size`"):
        export(model, pointnet.clouds(0), before)

    export(model, pointnet.clouds(0), before, batch_size=2)
    rewritten = rewrite(cli, before)
    assert rewritten.problems() == []
    assert "fps-start" in [finding["rule"] for finding in rewritten.findings]
    program = rewritten.load()
    results = run_static(program, [pointnet.clouds(seed) for seed in SEEDS])
    torch.testing.assert_close(results, pyg_values["pointnet++"]["results"])

    positions, _ = pointnet.clouds(1)
    with pytest.raises(RuntimeError, match="2 clouds of 96 points"):
        program.module()(positions, (torch.arange(192) >= 90).long())


def test_a_search_shows_which_index_is_the_batch_vector(cli, before):
    def read_out(layer, g):
        x = layer(g.x, models.near(g))
        weighted = utils.softmax(x, g.batch) * x
        return gnn.aggr.MeanAggregation()(x, g.batch) + utils.scatter(weighted, g.batch)

    model = models.Model(read_out, gnn.GraphConv(4, 5))
    export(model, SAMPLES[0], before, batch_size=3)
    results = run_static(rewrite(cli, before).load(), SAMPLES)
    with passlens.substitutions():
        torch.testing.assert_close(results, [model(*sample) for sample in SAMPLES])


def test_cosine_ranks_by_angle(cli, before):
    """PyG has cosine only on CUDA, so the judge is PyTorch's cosine_similarity."""
    model = models.Model(lambda g: gnn.knn_graph(g.x * g.weights[:30, None], 3, g.batch, cosine=True))
    export(model, SAMPLES[0], before)
    g = SAMPLES[1]
    similarity = torch.cosine_similarity(g.x[:, None], g.x, dim=-1).fill_diagonal_(-math.inf)
    best, sources = similarity.masked_fill(g.batch[:, None] != g.batch, -math.inf).topk(3)
    want = torch.stack([sources, torch.arange(30)[:, None].expand(-1, 3)])[:, best.isfinite()]
    assert_same(run_static(rewrite(cli, before).load(), [g])[0], want)
    with passlens.substitutions():
        assert_same(model(*g), want)


def test_crowded_radius_keeps_the_nearest_and_warns(cli, before, pyg_values):
    model = models.Model(lambda g: gnn.radius_graph(g.pos, 10.0, g.batch, max_num_neighbors=4))
    four_nearest = pyg_values["knn-graph"]["results"][0]
    with passlens.substitutions(), pytest.warns(UserWarning, match="max_num_neighbors is 4"):
        assert_same(model(*SAMPLES[0]), four_nearest)
    export(model, SAMPLES[1], before)
    assert_same(run_static(rewrite(cli, before).load(), SAMPLES[:1])[0], four_nearest)


def test_wide_points_are_measured_in_slices(cli, before):
    model = models.Model(lambda g: gnn.knn(g.x, g.pos, 2))
    inputs = SAMPLES[0]._replace(x=torch.randn(600, 100), pos=torch.randn(500, 100))
    export(model, inputs, before)
    program = rewrite(cli, before).load()
    tensors = (node.meta.get("val") for node in program.graph.nodes)
    assert max(each.numel() for each in tensors if isinstance(each, torch.Tensor)) * 4 <= 64 << 20
    nearest = torch.cdist(inputs.pos.double(), inputs.x.double()).topk(2, largest=False).indices
    assert torch.equal(run_static(program, [inputs])[0][1], nearest.flatten())


def test_large_distance_matrix_is_a_warning(cli, before):
    export(
        models.Model(lambda g: gnn.knn_graph(g.pos, 2)), SAMPLES[0]._replace(pos=torch.rand(8192, 3)), before
    )
    (finding,) = rewrite(cli, before).findings
    assert (finding["rule"], finding["severity"]) == ("dense-distances", "warning")
    assert "256.0 MiB" in finding["message"]


def test_search_and_layer_inside_a_branch(cli, before, pyg_values):
    def degree(pos, batch):
        return utils.degree(gnn.radius_graph(pos, 0.45, batch)[1], models.POINTS)

    def call(g):
        return torch.cond(g.pos.sum() > 0, degree, lambda pos, batch: pos.sum(1), (g.pos, g.batch))

    export(models.Model(call), models.graphs(0), before)
    rewritten = rewrite(cli, before)
    assert rewritten.problems() == []
    assert_same(rewritten.load().module()(*SAMPLES[0]), pyg_values["degree"]["results"][0])
    assert all(each.agrees for each in compare_files(before, rewritten.path))


@pytest.mark.parametrize("name", ["gat-near", "edge", "cheb"])
def test_decomposed_program(name, cli, before, pyg_values):
    model = models.build(name)
    model.load_state_dict(pyg_values[name]["weights"])
    torch.export.save(export(model, models.graphs(0), before).run_decompositions(), before)
    rewritten = rewrite(cli, before)
    assert rewritten.problems() == []
    assert_same(run_static(rewritten.load(), SAMPLES[:1])[0], pyg_values[name]["results"][0])


@pytest.mark.parametrize("name", ["gcn-near", "instance", "fps"])
def test_strict_export(name, cli, before, pyg_values):
    model = models.build(name)
    model.load_state_dict(pyg_values[name]["weights"])
    assert opaque_nodes(export(model, models.graphs(0), before, strict=True))
    assert_same(run_static(rewrite(cli, before).load(), SAMPLES[:1])[0], pyg_values[name]["results"][0])


@pytest.mark.parametrize("name", ["gat-near", "edge-statistics", "added-by-hand", "renumbered-edges"])
def test_passes_may_run_apart_and_again(name, cli, before, pyg_values):
    model = models.build(name)
    model.load_state_dict(pyg_values[name]["weights"])
    export(model, models.graphs(0), before)
    guarded = rewrite(cli, rewrite(cli, before, passes="substitute-ops").path, passes="guard-padding")
    assert_same(run_static(guarded.load(), SAMPLES[:1])[0], pyg_values[name]["results"][0])
    again = rewrite(cli, guarded.path, passes="guard-padding")
    assert (again.steps, again.problems()) == ([], [])
