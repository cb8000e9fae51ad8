"""What cannot be made static or guarded is said, at the node or the call concerned."""

import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric import utils

import models
from harness import export, opaque_nodes, rewrite
from models import Model, near, offsets

SAMPLE = models.graphs(0)


def lengths(g):
    return offsets(g, near(g)).norm(dim=1)


def written_into_a_column(g):
    distances = lengths(g)
    table = torch.zeros(len(distances), 2)
    table[:, 0] = distances
    return table.sum(0)


def numbered(g):
    target = near(g)[1]
    return utils.scatter(torch.arange(len(target)), target, 0, models.POINTS)


def in_a_branch(g):
    return torch.cond(g.x.sum() > 0, lambda e: e.sum(), lambda e: e.max(), (lengths(g),))


@pytest.mark.parametrize(
    ("call", "rule", "node"),
    [
        (lambda g: lengths(g).std(), "unguarded-padding", "std"),
        (lambda g: lengths(g).sort()[0], "unguarded-padding", "sort"),
        (lambda g: lengths(g).argmax(), "unguarded-padding", "argmax"),
        (lambda g: lengths(g).max(0)[1], "unguarded-padding", "max"),
        (lambda g: lengths(g)[3], "unguarded-padding", "select"),
        (lambda g: lengths(g).flip(0), "unguarded-padding", "flip"),
        (lambda g: offsets(g, near(g)).t() @ offsets(g, near(g)), "unguarded-padding", "matmul"),
        (
            lambda g: torch.batch_norm(offsets(g, near(g)), *[None] * 4, True, 0.1, 1e-5, False),
            "unguarded-padding",
            "batch_norm",
        ),
        (written_into_a_column, "unguarded-padding", "copy_"),
        (numbered, "unguarded-padding", "expand_as"),
        (in_a_branch, "unguarded-padding", "cond"),
        (lambda g: lengths(g)[:10], "padding-regrouped", "slice"),
        (lambda g: lengths(g).view(30, -1), "padding-regrouped", "view"),
        (lambda g: lengths(g).sum() / near(g).size(1), "padded-length", "div"),
        (lambda g: (d := lengths(g)).new_ones(d.shape).sum(), "padded-length", "sum"),
        (lambda g: g.x.sum() / g.x[near(g)[0]].numel(), "padded-length", "div"),
        (lambda g: g.x[g.pos[:, 0] > 0.5], "data-dependent-shape", "index"),
    ],
)
def test_finding_is_at_the_node(call, rule, node, cli, before):
    export(Model(call), SAMPLE, before)
    ((found_rule, found_node),) = rewrite(cli, before).problems()
    assert found_rule == rule
    assert found_node.startswith(node)


def test_sequence_aggregation_over_padded_edges_is_reported(cli, before):
    def call(layer, g):
        source, target = near(g)
        return layer(g.x[source], target, dim_size=models.POINTS, max_num_elements=20)

    export(Model(call, gnn.aggr.GRUAggregation(4, 5)), SAMPLE, before)
    assert "unguarded-padding" in [rule for rule, _ in rewrite(cli, before).problems()]


def test_output_per_edge_is_zero_in_unused_slots(cli, before):
    export(Model(lambda g: (near(g), lengths(g) + 1)), SAMPLE, before)
    rewritten = rewrite(cli, before)
    assert [each["rule"] for each in rewritten.findings].count("padded-output") == 1
    edges, values = rewritten.load().module()(*SAMPLE)
    assert torch.equal(values == 0, edges[0] == -1)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda g: gnn.InstanceNorm(4)(g.x, g.batch), "`batch_size`"),
        (lambda g: gnn.global_mean_pool(g.x, g.batch), "`size`"),
        (lambda g: gnn.LayerNorm(4, affine=False)(g.x, g.batch), "`batch_size`"),
        (lambda g: gnn.fps(g.pos, g.batch), "`batch_size`"),
        (lambda g: gnn.fps(g.pos, g.batch, batch_size=4), "clouds of equal size"),
        (lambda g: utils.scatter(g.x, g.batch), "`dim_size`"),
        (lambda g: gnn.aggr.SumAggregation()(g.x, g.batch), "`dim_size`"),
        (lambda g: utils.softmax(g.weights, g.edges[0]), "`num_nodes`"),
        (lambda g: utils.degree(g.edges[0]), "`num_nodes`"),
        (lambda g: utils.add_remaining_self_loops(g.edges)[0], "`num_nodes`"),
    ],
)
def test_missing_size_names_the_argument(call, advice, before):
    with pytest.raises(ValueError, match=advice):
        export(Model(call), SAMPLE, before)


def test_scope_supplies_the_batch_size(before):
    model = Model(lambda norm, g: gnn.global_add_pool(x=norm(g.x, g.batch), batch=g.batch), gnn.GraphNorm(4))
    program = export(model, SAMPLE, before, batch_size=3)
    torch.testing.assert_close(program.module()(*models.graphs(1)), model(*models.graphs(1)))


def test_entry_can_be_turned_off(cli, before):
    export(Model(lambda g: (near(g), gnn.knn(g.pos, g.pos, 2))), SAMPLE, before)
    rewritten = rewrite(cli, before, "--set", "substitute-ops.knn=false")
    assert [str(node.target) for node in opaque_nodes(rewritten.load())] == ["passlens.knn.default"]
    assert rewritten.problems() == [("opaque-operator", "knn")]


def test_edges_of_a_node_left_opaque_are_guarded(cli, before, pyg_values):
    model = models.build("sage-mean")
    model.load_state_dict(pyg_values["sage-mean"]["weights"])
    export(model, SAMPLE, before)
    program = rewrite(cli, before, "--set", "substitute-ops.radius-graph=false").load()
    assert len(opaque_nodes(program)) == 1
    torch.testing.assert_close(program.module()(*models.graphs(1)), pyg_values["sage-mean"]["results"][0])
