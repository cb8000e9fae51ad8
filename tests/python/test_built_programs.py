"""Programs and records that ExecuTorch builds here, against what it knows of them."""

import json
import re
import sys
import types

import executorch
import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from torch import nn


class Partitioned(nn.Module):
    """Its delegates have several outputs, and views among their inputs. Its state is written in place."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.register_buffer("state", torch.zeros(4, 4))
        self.requires_grad_(False)

    def forward(self, x, y):
        a = self.first(x)
        b = torch.sigmoid(a) + self.state
        values, indices = torch.topk(torch.cumsum(a, 0) + torch.erf(b), 2)
        c = self.second(torch.erf(values).view(2, 4))
        left, right = torch.erf(y).split(2)
        self.state.copy_(torch.erf(b))
        return torch.erf(c + left), torch.erf(c * right), torch.cat([indices, indices]).view(-1)


class Branches(nn.Module):
    def forward(self, x):
        y = torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))
        return torch._higher_order_ops.map(torch.tanh, y)


class Rows(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 2)

    def forward(self, x):
        return self.layer(x).reshape(x.shape[0] * 2).relu()


@pytest.fixture
def devtools(monkeypatch):
    """Lets the parts of executorch.devtools be imported without its inspector, which needs pandas."""
    package = types.ModuleType("executorch.devtools")
    package.__path__ = [f"{folder}/devtools" for folder in executorch.__path__]
    monkeypatch.setitem(sys.modules, package.__name__, package)


def built(program, folder, partitioner=None, **config):
    edge = to_edge_transform_and_lower(
        program, partitioner=partitioner, compile_config=EdgeCompileConfig(_check_ir_validity=False)
    )
    manager = edge.to_executorch(ExecutorchBackendConfig(**config))
    (folder / "model.pte").write_bytes(manager.buffer)
    return manager, folder / "model.pte"


def wiring(nodes):
    """For each input and call, the positions of the inputs and calls that it reads, through any views.

    A node is its name, "call" or else "through", and the names of what it reads.
    """
    sources, result = {}, []
    for name, kind, reads in nodes:
        sources[name] = set().union(*(sources[each] for each in reads))
        if kind != "through":
            result.append(sorted(sources[name]))
            sources[name] = {len(result) - 1}
    return result


def theirs(program):
    for node in program.graph.nodes:
        target = getattr(node.target, "__name__", "")
        is_call = node.op == "call_function" and target not in ("getitem", "view", "alloc")
        counts = is_call or node.op == "output" or node.name in program.graph_signature.user_inputs
        yield node.name, "call" if counts else "through", [each.name for each in node.all_input_nodes]
        if isinstance(out := node.kwargs.get("out"), torch.fx.Node):  # a list is read from where it was put
            yield out.name, "through", [node.name]


def ours(text):
    for name, target, rest in re.findall(r"%(\w+) : \[.*?\] = \w+\[target=(.*?)\](.*)", text):
        counts = target.startswith(("torch.ops.", "delegate.", "input"))
        yield name, "call" if counts else "through", re.findall(r"%(\w+)", rest)


@pytest.mark.parametrize(
    "partitioner", [None, [XnnpackPartitioner()], [XnnpackPartitioner(per_op_mode=True)]]
)
def test_calls_are_wired_as_in_the_lowered_graph(call, tmp_path, partitioner):
    program = torch.export.export(Partitioned(), (torch.randn(4, 4), torch.randn(4, 4)))
    manager, path = built(program, tmp_path, partitioner)
    assert wiring(ours(call("print", path).stdout)) == wiring(theirs(manager.exported_program()))[:-1]

    report = json.loads(call("info", path, "--json").stdout)
    (plan,) = manager.executorch_program.execution_plan
    method = report["methods"]["forward"]
    assert method["planned_memory"] == plan.non_const_buffer_sizes[1:]
    blobs = manager.executorch_program.backend_delegate_data
    assert [each["size"] for each in method["delegates"]] == [
        len(blobs[d.processed.index].data) for d in plan.delegates
    ]
    assert [each["type"] for each in report["outputs"]][-3:] == ["f32[2, 4]", "f32[2, 4]", "i64[16]"]


def test_both_branches_reach_the_output(call, tmp_path):
    _, path = built(torch.export.export(Branches(), (torch.randn(2, 3),)), tmp_path)
    text = call("print", path).stdout
    needed = set(re.findall(r"\w+", text.rpartition("return")[2]))
    for name, _, reads in reversed(list(ours(text))):
        needed |= set(reads) if name in needed else set()
    assert {"sin_out", "cos_out", "tanh_out"} <= needed
    assert "control.jump_unless" in text
    assert "memory.view" not in text  # the loop's result takes the place of the input, and is no view of it


def test_dynamic_sizes_and_weights_in_another_file(call, tmp_path):
    program = torch.export.export(
        Rows(), (torch.randn(3, 4),), dynamic_shapes=({0: torch.export.Dim("n", max=9)},)
    )
    manager, path = built(program, tmp_path, external_constants=True)
    report = json.loads(call("info", path, "--json").stdout)
    assert report["inputs"][0]["type"] == "f32[9, 4]"
    assert report["methods"]["forward"]["dynamic_shapes"]
    assert (report["weights"], report["weight_bytes"]) == (2, 0)
    assert "%c_layer_bias" in call("print", path).stdout

    manager.write_tensor_data_to_file(tmp_path)
    assert json.loads(call("info", next(tmp_path.glob("*.ptd")), "--json").stdout)["weights"] == 2


def test_an_etdump_without_times_is_refused(call, tmp_path, devtools):
    from executorch.devtools.etdump.schema_flatcc import ETDumpFlatCC
    from executorch.devtools.etdump.serialize import serialize_to_etdump_flatcc

    dump = serialize_to_etdump_flatcc(ETDumpFlatCC(version=0, run_data=[]))
    for prefix in (b"", len(dump).to_bytes(4, "little")):
        (tmp_path / "run.etdp").write_bytes(prefix + dump)
        assert "holds no times" in call("info", tmp_path / "run.etdp", code=2).stderr


def test_a_record_is_a_sequence(call, tmp_path, devtools):
    program = torch.export.export(Partitioned(), (torch.randn(4, 4), torch.randn(4, 4)))
    other = torch.export.export(Rows(), (torch.randn(3, 4),))
    edge = to_edge_transform_and_lower(
        {"forward": program, "other": other}, partitioner=[XnnpackPartitioner()], generate_etrecord=True
    )
    record = edge.to_executorch().get_etrecord()
    record.add_extra_export_modules({"partitioned": edge, "core": program.run_decompositions()})
    record.save(tmp_path / "record.bin")

    stages = [
        each["name"] for each in json.loads(call("steps", tmp_path / "record.bin", "--json").stdout)["passes"]
    ]
    assert stages[:2] == ["core", "edge_dialect_exported_program"]
    assert stages[-1] == "partitioned"
    assert (
        "executorch_call_delegate](args = (XnnpackBackend,)"
        in call("print", tmp_path / "record.bin", "--model", "other").stdout
    )
    first = call("print", tmp_path / "record.bin", "--graph", "exported_program").stdout
    assert list(ours(first)) == list(ours(str(program.graph)))
