"""Python functions among the passes of passlens.run and passlens.view."""

import json
import shutil
import sys

import pytest
import torch
from torch import fx, nn
from torch.export import Dim, ExportedProgram
from torch.fx.passes.infra.pass_base import PassBase, PassResult

import passlens

aten = torch.ops.aten


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, input):  # PyTorch renames an input of this name when it copies a graph
        hidden = nn.functional.silu(self.layer(input)) ** 2.0
        return nn.functional.silu(hidden * torch.arange(4, dtype=torch.float16))


def expand_silu(module):
    def replacement(x):
        return (x * torch.sigmoid(x)).reshape(x.shape[0], x.size(1))

    return fx.subgraph_rewriter.replace_pattern(module, lambda x: aten.silu.default(x), replacement)


def silu_to_relu(program):
    for node in program.graph.find_nodes(op="call_function", target=aten.silu.default):
        node.target = aten.relu.default


class SumRows(PassBase):
    def call(self, module):
        (node,) = module.graph.find_nodes(op="call_function", target=aten.pow.Tensor_Scalar)
        node.target, node.args = aten.sum.dim_IntList, (node.args[0], [0], True)
        return PassResult(module, True)


@pytest.fixture(scope="module")
def program():
    torch.manual_seed(0)
    return torch.export.export(Model(), (torch.randn(3, 4),), dynamic_shapes=({0: Dim("n")},))


def targets(program):
    return [node.target for node in program.graph.nodes if node.op == "call_function"]


def test_functions_and_names_run_in_order_and_keep_the_original(program):
    before, x = targets(program), torch.randn(5, 4)
    passes = ["replace-arange-args", expand_silu, "replace-power"]
    result = passlens.run(program, passes, {"replace-arange-args.keep-dtype": True})
    torch.testing.assert_close(result.module()(x), program.module()(x))
    assert {aten.sigmoid.default, aten._to_copy.default} <= set(targets(result))
    assert aten.silu.default not in targets(result)
    assert targets(program) == before
    sigmoid = result.graph.find_nodes(op="call_function", target=aten.sigmoid.default)[0]
    assert "hidden = nn.functional.silu" in sigmoid.meta["stack_trace"]


def test_a_function_may_take_the_program(program):
    def annotated(whole: ExportedProgram):
        silu_to_relu(whole)
        return whole

    for function in (silu_to_relu, annotated):
        assert targets(passlens.run(program, function)).count(aten.relu.default) == 2


def test_shapes_follow_a_change(program):
    (output,) = passlens.run(program, [SumRows()]).graph.output_node().args[0]
    assert output.meta["val"].shape == (1, 4)


def test_mistakes_are_named(program):
    def breaks(module):
        module.graph.find_nodes(op="call_function", target=aten.silu.default)[0].target = aten.mm.default

    with pytest.raises(passlens.Error, match="breaks left a graph that is not a valid program"):
        passlens.run(program, [breaks])
    with pytest.raises(passlens.Error, match="has no option 'x'"):
        passlens.run(program, ["replace-power", expand_silu, "replace-alpha"], {"replace-power.x": True})
    with pytest.raises(TypeError, match="a name or a function"):
        passlens.run(program, [3])


@pytest.mark.parametrize("is_exported", [True, False])
def test_view_shows_the_steps_of_a_function(program, call, cli, tmp_path, monkeypatch, is_exported):
    shutil.copy(cli, tmp_path)
    window = tmp_path / "passlens"  # it keeps the file that the real window would open
    window.write_text(
        f"#!{sys.executable}\nimport shutil, sys\nshutil.copy(sys.argv[-1], sys.argv[0] + '.shown')"
    )
    window.chmod(0o755)
    monkeypatch.setenv("PASSLENS_CLI", str(tmp_path / cli.name))
    names = ["replace-power"] if is_exported else []
    passlens.view(program if is_exported else program.graph_module, passes=[expand_silu, *names], block=True)
    steps = json.loads(call("steps", tmp_path / "passlens.shown", "--json").stdout)["steps"]
    assert list(dict.fromkeys(step["pass"] for step in steps)) == ["expand_silu", *names]
    assert "silu" in steps[0]["removed"]
