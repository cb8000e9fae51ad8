"""Opening and closing the scope."""

import importlib.util
import inspect
import json
import pkgutil
import subprocess
import sys
import types

import pytest
import torch
import torch_geometric
import torch_geometric.nn as gnn

import models
import passlens
from harness import assert_same, export, opaque_nodes, operators, rewrite, run_static
from passlens._gnn.sites import sites_of

SAMPLE = models.graphs(0)
HAS_CLUSTER = importlib.util.find_spec("torch_cluster") is not None
IS_2_8 = hasattr(torch_geometric.typing, "WITH_KNN")
SITES = sites_of("pyg", "pyg-2.8" if IS_2_8 else "pyg-2.7", "torch_cluster" if HAS_CLUSTER else "")


def dotted(site):
    return f"{site.owner}.{site.name}"


def function_at(site):
    return getattr(pkgutil.resolve_name(site.owner), site.name, None)


def state():
    """Everything that a scope touches."""
    functions = [function_at(site) for site in SITES]
    parts = ("__code__", "__defaults__", "__kwdefaults__", "__signature__")
    return (
        [(function, [getattr(function, part, None) for part in parts]) for function in functions],
        [site.name in vars(pkgutil.resolve_name(site.owner)) for site in SITES],
        torch_geometric.is_experimental_mode_enabled("disable_dynamic_shapes"),
        getattr(torch_geometric.typing, "WITH_KNN", None),
        getattr(gnn.conv.edge_conv, "index2ptr", None),
    )


@pytest.fixture(autouse=True)
def restores_everything():
    original = state()
    yield
    assert state() == original


@pytest.mark.parametrize("site", [site for site in SITES if function_at(site)], ids=dotted)
def test_wrapper_looks_like_the_original(site):
    original = function_at(site)
    looks = (original.__name__, original.__doc__, inspect.signature(original))
    with passlens.substitutions():
        assert function_at(site) is not original
        for function in (function_at(site), original):
            assert (function.__name__, function.__doc__, inspect.signature(function)) == looks


def test_command_line_lists_the_same_sites(cli):
    listed = json.loads(subprocess.check_output([cli, "passes", "--json"]))["sites"]
    every = sites_of("pyg", "pyg-2.7", "pyg-2.8", "torch_cluster")
    assert sorted(entry["site"] for entry in listed) == sorted(map(dotted, every))
    text = subprocess.check_output([cli, "passes"], text=True)
    assert [entry["site"] for entry in listed if entry["site"] not in text] == []


def offsets_of(batch):
    return (batch[:, None] < torch.arange(4)).sum(0)


# For each name: how to call it, and the model that makes the same call of PyG.
CALLS = {
    "knn": (lambda f, g: f(g.pos, models.shifted(g), 4, g.batch, g.batch[::2]), "knn"),
    "knn_graph": (lambda f, g: f(g.pos, 4, g.batch), "knn-graph"),
    "radius": (lambda f, g: f(g.pos, models.shifted(g), 0.5, g.batch, g.batch[::2]), "radius"),
    "radius_graph": (lambda f, g: f(g.pos, 0.45, g.batch), "radius-graph"),
    "nearest": (lambda f, g: f(g.pos, models.shifted(g), g.batch, g.batch[::2]), "nearest"),
    "fps": (lambda f, g: f(g.pos, None, 0.3, False), "fps"),
    "knn_interpolate": (lambda f, g: f(g.x[::2], g.pos[::2], g.pos, g.batch[::2], g.batch), "interpolate"),
}
PYG_LIB_CALLS = {
    "knn": lambda f, g: f(g.pos, models.shifted(g), offsets_of(g.batch), offsets_of(g.batch[::2]), 4),
    "radius": lambda f, g: f(g.pos, models.shifted(g), offsets_of(g.batch), offsets_of(g.batch[::2]), 0.5),
    "nearest": lambda f, g: f(g.pos, models.shifted(g), offsets_of(g.batch), offsets_of(g.batch[::2])),
    "fps": lambda f, g: f(g.pos, torch.tensor([0, 30]), 0.3, False),
}


@pytest.mark.parametrize("site", [site for site in SITES if site.name in CALLS], ids=dotted)
def test_site_becomes_one_node_and_one_step(site, cli, before, pyg_values):
    call, name = CALLS[site.name]
    call = PYG_LIB_CALLS[site.name] if site.owner == "torch.ops.pyg" else call
    (node,) = opaque_nodes(export(models.Model(lambda g: call(function_at(site), g)), SAMPLE, before))
    rewritten = rewrite(cli, before)
    (step,) = (step for step in rewritten.steps if step["pass"] == "substitute-ops")
    assert step["removed"] == [node.name]
    assert step["reason"].startswith(dotted(site))
    assert_same(run_static(rewritten.load(), [models.graphs(1)])[0], pyg_values[name]["results"][0])


@pytest.mark.parametrize("name", ["dynamic-edge", "cluster", "mf", "hetero", "instance"])
def test_node_keeps_its_module_and_source_line(name, before):
    with passlens.substitutions():
        model = models.build(name)
    export(model, SAMPLE, before)
    (node,) = opaque_nodes(torch.export.load(before))
    assert [path for path, _ in node.meta["nn_module_stack"].values()][-1] == "layer"
    assert "self.call(self.layer, inputs)" in node.meta["stack_trace"]


def test_flag_is_on_inside_and_as_it_was_after():
    for was in (True, False):
        with torch_geometric.set_experimental_mode(was, "disable_dynamic_shapes"):
            with passlens.substitutions():
                assert torch_geometric.is_experimental_mode_enabled("disable_dynamic_shapes")
            assert torch_geometric.is_experimental_mode_enabled("disable_dynamic_shapes") == was


def test_exception_closes_the_scope():
    with pytest.raises(KeyError), passlens.substitutions():
        raise KeyError


def test_nested_and_entered_twice():
    scope = passlens.substitutions()
    with scope:
        inside = state()
        with scope, passlens.substitutions(batch_size=2):
            passlens.replace()  # never restored
        assert state() == inside
    with scope:
        assert state()[2]


def test_replace_and_restore():
    original = gnn.pool.knn
    passlens.restore()
    passlens.replace()
    passlens.replace()
    passlens.restore()
    assert gnn.pool.knn is not original
    passlens.restore()
    assert gnn.pool.knn is original


def test_wrapper_that_outlives_the_scope_is_the_original(before):
    with passlens.substitutions():
        kept = torch_geometric.utils.remove_self_loops
    program = torch.export.export(models.Model(lambda g: kept(g.edges)[0]), tuple(SAMPLE), strict=False)
    assert opaque_nodes(program) == []


def test_eager_mode_still_checks_the_order():
    with passlens.substitutions(), pytest.raises(ValueError, match="not sorted"):
        gnn.aggr.LSTMAggregation(4, 5)(SAMPLE.x, SAMPLE.batch.flip(0), dim_size=3, max_num_elements=30)


def test_own_site_reaches_earlier_imports(before):
    threshold = 0

    def positive_sum(x):
        return x[x > threshold].sum()

    library = types.ModuleType("library")
    library.positive_sum = positive_sum
    site = (library, "positive_sum", lambda x: x.relu().sum())
    program = export(models.Model(lambda g: positive_sum(g.x)), SAMPLE, before, site)
    assert operators(program) == ["aten.relu.default", "aten.sum.default"]
    assert library.positive_sum is positive_sum
    torch.testing.assert_close(program.module()(*SAMPLE), positive_sum(SAMPLE.x))


def test_own_site_may_override_ours_and_call_it():
    with passlens.substitutions((gnn.pool, "knn_graph", lambda x, k: gnn.knn_graph(x, k + 1))):
        assert models.knn_graph(SAMPLE.pos, 2).shape == (2, 90)


def test_own_sites_on_a_class():
    class Base:
        def inherited(self):
            return "base"

        @staticmethod
        def static(value):
            return value

    class Derived(Base):
        pass

    with passlens.substitutions((Derived, "inherited", lambda self: "new"), (Derived, "static", abs)):
        assert (Derived().inherited(), Base().inherited(), Derived().static(-1)) == ("new", "base", 1)
    assert (Derived().inherited(), Derived().static(-1)) == ("base", -1)
    assert "inherited" not in vars(Derived)


def test_bad_site_swaps_nothing():
    with pytest.raises(AttributeError, match="no_such_name"):
        passlens.replace((gnn, "no_such_name", print))


def run_without(blocked, code, *arguments):
    prelude = f"import sys; sys.modules.update(dict.fromkeys({blocked!r}))\n"
    command = [sys.executable, "-c", prelude + code, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout


def test_scope_opens_without_pyg():
    code = "import math, passlens\nwith passlens.substitutions((math, 'cos', abs)): print(math.cos(-2))"
    assert run_without(["torch_geometric", "torch_cluster"], code) == "2\n"


def test_made_without_torch_cluster_and_loaded_without_anything(cli, before, pyg_values):
    torch.save((pyg_values["gravnet"]["weights"], tuple(models.graphs(1))), before.with_suffix(".pt"))
    code = f"""
sys.path.insert(0, {str(inspect.getfile(models)).removesuffix("models.py")!r})
import torch, passlens, models
weights, inputs = torch.load(sys.argv[1])
with passlens.substitutions():
    model = models.build("gravnet")
    model.load_state_dict(weights)
    torch.export.save(torch.export.export(model, inputs, strict=False), sys.argv[2])
"""
    run_without(["torch_cluster"], code, before.with_suffix(".pt"), before)
    code = (
        "import torch; p = torch.export.load(sys.argv[1]); print(p.module()(*p.example_inputs[0]).tolist())"
    )
    printed = run_without(["torch_geometric", "torch_cluster", "passlens"], code, rewrite(cli, before).path)
    assert_same(torch.tensor(json.loads(printed)), pyg_values["gravnet"]["results"][0])
