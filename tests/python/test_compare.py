"""`diff` against passes whose effect is known, and the text readers against what PyTorch prints."""

import contextlib
import copy
import io
import json
import random
import subprocess

import pytest
import torch
from torch import nn

aten = torch.ops.aten


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv, self.up = nn.Linear(8, 24), nn.Linear(8, 8)

    def forward(self, x, table):
        q, k, v = self.qkv(x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True))).chunk(3, -1)
        angle = torch.arange(8, dtype=torch.float32) + table
        scores = torch.einsum("ik,jk->ij", q * angle.cos(), k * angle.cos()) + torch.full((4, 4), -9.0).triu(
            1
        )
        x = x + (scores.softmax(-1) @ v).view(4, 8).clone()
        return x + nn.functional.silu(self.up(x)) * x.clone()


class Stack(nn.Module):
    def __init__(self, shared):
        super().__init__()
        self.blocks = nn.ModuleList([Block()] * 8 if shared else [Block() for _ in range(8)])

    def forward(self, x):
        table = x.mean(0)
        for block in self.blocks:
            x = block(x, table)
        return x


@pytest.fixture(scope="module", params=[False, True], ids=["own-weights", "shared-weights"])
def program(request):
    return torch.export.export(Stack(request.param), (torch.rand(4, 8),))


def replace(graph, node, make):
    with graph.inserting_before(node):
        node.replace_all_uses_with(make(lambda op, *args: graph.call_function(op, args), *node.args))
    graph.erase_node(node)


def decompose(graph, node):
    """Into operators that the model also has elsewhere."""
    if node.target is aten.silu.default:
        replace(graph, node, lambda call, x: call(aten.mul.Tensor, x, call(aten.sigmoid.default, x)))
    elif node.target is aten.softmax.int:

        def softmax(call, x, dim):
            power = call(aten.exp.default, call(aten.add.Tensor, x, call(aten.amax.default, x, [dim], True)))
            return call(aten.mul.Tensor, power, call(aten.mean.dim, power, [dim], False))

        replace(graph, node, softmax)


def lower_linear(graph, node):
    if node.target is aten.linear.default:

        def addmm(call, x, weight, bias):
            flat = call(aten.view.default, x, [-1, 8])
            return call(
                aten.view.default, call(aten.addmm.default, bias, flat, call(aten.t.default, weight)), [4, -1]
            )

        replace(graph, node, addmm)


def remove(graph, node):
    if node.target in (aten.clone.default, aten.view.default, aten.triu.default):
        replace(graph, node, lambda call, x, *rest: x)


def wrap(graph, node):
    """As quantization does, after almost every node."""
    if node.op == "call_function" and node.target is not aten.chunk.default:
        users = list(node.users)
        with graph.inserting_before(node.next):
            rounded = graph.call_function(
                aten.floor.default, (graph.call_function(aten.ceil.default, (node,)),)
            )
        for user in users:
            user.replace_input_with(node, rounded)


def scrambled(graph, rng):
    """The graph in a random valid order under random names, and the new name of each node."""
    result, copies, waiting = torch.fx.Graph(), {}, list(graph.nodes)[:-1]
    while waiting:
        node = rng.choice(
            [each for each in waiting if all(source in copies for source in each.all_input_nodes)]
        )
        waiting.remove(node)
        copies[node] = result.node_copy(node, copies.get)
        copies[node].name = f"n{len(copies)}"
    result.node_copy(list(graph.nodes)[-1], copies.get)
    return result, {node: each.name for node, each in copies.items()}


@pytest.mark.parametrize("share", [1.0, 0.5])
@pytest.mark.parametrize("rewrite", [decompose, lower_linear, remove, wrap])
def test_survivors_are_matched_by_edges_alone(call, tmp_path, program, rewrite, share):
    rng, graph = random.Random(1), copy.deepcopy(program.graph)
    (tmp_path / "a.txt").write_text(str(graph))
    old_names = {node: node.name for node in graph.nodes}
    for node in list(graph.nodes):
        if rng.random() < share:
            rewrite(graph, node)
    after, new_names = scrambled(graph, rng)
    (tmp_path / "b.txt").write_text(str(after))

    report = json.loads(call("diff", tmp_path / "a.txt", tmp_path / "b.txt", "--json", code=1).stdout)
    truth = {old_names[node]: name for node, name in new_names.items() if node in old_names}
    assert {old: report["matched"].get(old) for old in truth} == truth
    assert set(report["added"]) == set(new_names.values()) - set(truth.values())


def test_equal_rewrites_are_counted(call, tmp_path, program):
    graph = copy.deepcopy(program.graph)
    for node in graph.find_nodes(op="call_function", target=aten.silu.default):
        decompose(graph, node)
    log = tmp_path / "run.log"
    log.write_text(f"before:\n{program.graph}\nafter silu:\n{graph}\nonce more:\n{graph}\n")
    assert "silu became sigmoid and mul.Tensor (8 times)" in call("diff", log, code=1).stdout
    passes = json.loads(call("steps", log, "--json").stdout)["passes"]
    assert [(each["name"].partition(" (")[0], each["steps"]) for each in passes] == [
        ("after silu", 8),
        ("once more", 0),
    ]

    (event,) = json.loads(call("history", log, "sigmoid_default_3", "--json").stdout)["history"]
    assert (event["event"], event["from"]) == ("made", ["silu_3"])


class Varied(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 4))

    def forward(self, input):
        values, _ = self.layers(input).topk(2)
        rows = torch.arange(input.shape[0] * 2 + 1, dtype=torch.float16)
        return torch.einsum("ij,kj->ik", values, values).clamp(max=float("inf"))[:, None], rows


def tabular(graph):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        graph.print_tabular()
    return text.getvalue()


FORMS = {
    "graph": lambda program: str(program.graph),
    "program": str,
    "readable": lambda program: program.graph_module.print_readable(
        print_output=False, colored=True, include_stride=True
    ),
    "code": lambda program: program.graph_module.code,
    "tabular": lambda program: tabular(program.graph),
}
WRAPPINGS = {
    "markdown": lambda text: (
        "It fails:\n```python\ndef forward(self, x):\n    y = self.a(x + b)\n    return y\n```\n"
        + f"```\n{text}\n```\nWhat does it return here?"
    ),
    "prefixed": lambda text: "".join(
        f"[rank0] I1225 12:00:01 run.py:7] {line}\r\n" for line in text.splitlines()
    ),
    "quoted": lambda text: "".join(f">   {line}\n" for line in text.splitlines()),
    "from-a-web-page": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
}


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    path = tmp_path_factory.mktemp("varied") / "model.pt2"
    rows = ({0: torch.export.Dim("rows", min=2)},)
    torch.export.save(torch.export.export(Varied(), (torch.rand(3, 4),), dynamic_shapes=rows), path)
    return path, torch.export.load(path)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_printed_form_is_the_same_graph(cli, call, tmp_path, varied, form, wrapping):
    path, program = varied
    text = WRAPPINGS[wrapping](FORMS[form](program))
    done = subprocess.run([cli, "diff", "-", path], input=text.encode(), capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

    cut = tmp_path / "cut.txt"
    cut.write_text(text[: text.rindex("einsum")])
    assert "cut.txt: line " in call("print", cut, code=2).stderr


def test_a_module_with_its_weights_as_attributes(call, tmp_path, varied):
    module = varied[1].module()
    (tmp_path / "code.txt").write_text(module.code)
    (tmp_path / "graph.txt").write_text(str(module.graph))
    call("diff", tmp_path / "code.txt", tmp_path / "graph.txt")


def test_text_cannot_be_saved(call, tmp_path, varied):
    (tmp_path / "graph.txt").write_text(str(varied[1]))
    refusal = call(
        "run", tmp_path / "graph.txt", "--passes", "replace-arange-args", "-o", tmp_path / "out.pt2", code=2
    )
    assert "no weights" in refusal.stderr
    assert not (tmp_path / "out.pt2").exists()


def test_the_report_stands_alone_and_keeps_names_as_text(call, tmp_path, varied):
    text = str(varied[1].graph)
    (tmp_path / "a.txt").write_text(text)
    (tmp_path / "<i>.txt").write_text(text.replace("aten.clamp.default", "aten.<script>.default"))
    call("diff", tmp_path / "a.txt", tmp_path / "<i>.txt", "--report", tmp_path / "page.html", code=1)
    page = (tmp_path / "page.html").read_text()
    assert "clamp became &#60;script&#62;" in page
    assert "<svg" in page
    assert not any(part in page for part in ("<script", "<i>", "src=", "<link"))
