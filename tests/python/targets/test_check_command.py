"""`check` on real exports, as a build script uses it."""

import json

import pytest
import torch
from torch_geometric.nn import GATConv


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


@pytest.fixture
def saved(tmp_path):
    def save(function, *more, **options):
        program = torch.export.export(Function(function), (torch.ones(4, 4), *more), **options)
        torch.export.save(program, tmp_path / "m.pt2")
        return tmp_path / "m.pt2"

    return save


def findings(call, path, target, code):
    return json.loads(call("check", path, "--target", target, "--json", code=code).stdout)["findings"]


def test_a_script_chooses_what_fails_it(call, saved):
    path = saved(lambda x: x.relu().erf().relu())
    assert "2 partitions, 1 call on the CPU" in call("check", path, "--chipset", "e9965").stdout
    call("check", path, "--target", "enn", "--max-partitions", "2")
    assert "2 partitions" in call("check", path, "--target", "enn", "--max-partitions", "1", code=1).stderr
    call("check", path, "--target", "enn", "--fail-on", "warning", code=1)
    assert "E9965" in call("check", path, "--target", "qnn", "--chipset", "E9965", code=2).stderr
    assert "--target" in call("check", path, code=2).stderr


def test_a_finding_names_its_module_and_line(call, saved):
    (finding,) = findings(call, saved(torch.nn.Sequential(Function(lambda x: x.erf()))), "enn", 0)
    assert (finding["node"], finding["module"]) == ("erf", "function.0")
    assert "test_check_command.py:" in finding["source"]


def test_a_size_is_reported_where_it_is_born(call, saved):
    path = saved(lambda x: torch.cond(x.sum() > 0, lambda: x[x > 0].exp().sum(), lambda: x.sum(), ()))
    (born,) = (each for each in findings(call, path, "static", 1) if each["rule"] == "data-dependent-shape")
    assert (born["node"], born["graph"]) == ("index", "true_graph_0")


@pytest.mark.parametrize(("limit", "rules"), [(None, ["unbounded-size"]), (64, [])])
def test_a_dynamic_input_needs_a_bound(call, saved, limit, rules):
    path = saved(torch.relu, dynamic_shapes=(({0: torch.export.Dim("rows", max=limit)},),))
    assert [each["rule"] for each in findings(call, path, "static", len(rules))] == rules


def test_inside_pyg_the_remedy_is_our_substitutions(call, saved):
    path = saved(GATConv(4, 4), torch.ones(2, 5, dtype=torch.int64))
    assert "passlens.substitutions()" in findings(call, path, "static", 1)[0]["remedy"]
