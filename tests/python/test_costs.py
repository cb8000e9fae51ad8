"""Time, memory, size and what is inside delegates, with the real ExecuTorch as the judge."""

import base64
import inspect
import json
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean, median, pstdev
from unittest import mock

import pytest
import torch
from executorch.backends.xnnpack import xnnpack_preprocess
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.etdump.serialize import deserialize_from_etdump_flatcc
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.runtime import Runtime
from torch import nn

import passlens


class Image(nn.Module):
    def __init__(self):
        super().__init__()
        self.small, self.large, self.last = nn.Conv2d(3, 24, 1), nn.Conv2d(24, 48, 7), nn.Conv2d(48, 2, 1)
        self.norm = nn.LayerNorm(34)

    def forward(self, x):
        x = self.small(x).sigmoid()
        x = self.large(x)  # slow
        return self.last(self.norm(x.relu()))


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(500, 32)

    def forward(self, tokens):
        return nn.functional.linear(self.table(tokens), self.table.weight)


class Scores(nn.Module):
    def forward(self, x):
        return (x @ x.transpose(1, 2)).softmax(-1) @ x  # large


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("state", torch.zeros(6, 4))

    def forward(self, x):
        self.state.add_(x.sum(0))
        y = torch.cond(x.sum() > 0, lambda a: a.sin(), lambda a: a.cos(), (x.exp().view(-1, 4),))
        return torch._higher_order_ops.map(torch.tanh, y.view(x.shape)) + self.state


def line_of(model, mark):
    lines, first = inspect.getsourcelines(model.forward)
    return f"{Path(__file__).name}:{first + next(n for n, line in enumerate(lines) if mark in line)}"


def build(folder, programs, *, delegated=True, **config):
    edge = to_edge_transform_and_lower(
        programs,
        partitioner=[XnnpackPartitioner()] if delegated else [],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=True,
    )
    manager = edge.to_executorch(ExecutorchBackendConfig(**config))
    (folder / "model.pte").write_bytes(manager.buffer)
    manager.get_etrecord().save(folder / "model.etrecord")
    return manager


def profile(folder, *runs):
    program = Runtime.get().load_program(folder / "model.pte", enable_etdump=True, debug_buffer_size=0)
    for method, x in runs:
        program.load_method(method).execute([x])
    program.write_etdump_result_to_file(str(folder / "run.etdp"), str(folder / "debug.bin"))


def total(rows, key="ms"):
    return sum(row[key] for row in rows)


@pytest.fixture(scope="module")
def explain(call):
    return lambda *arguments: json.loads(call("explain", *arguments, "--json").stdout)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The folder of one build with all of its files, the model, and the graphs that XNNPACK was given."""
    folder = tmp_path_factory.mktemp("image")
    torch.manual_seed(0)
    model, x = Image().eval(), torch.randn(1, 3, 40, 40)
    serialize = xnnpack_preprocess.serialize_xnnpack_binary
    with (
        mock.patch.object(xnnpack_preprocess, "serialize_xnnpack_binary", wraps=serialize) as spy,
        passlens.record(folder / "run.passlens", run=True),
    ):
        program = torch.export.export(model, (x,))
        build(folder, program)
    torch.export.save(program, folder / "model.pt2")
    profile(folder, *[("forward", x)] * 4)
    return folder, model, [each.args[0] for each in spy.call_args_list]


def test_instructions_take_what_executorch_reads_in_the_dump(explain, image):
    folder = image[0]
    spans = defaultdict(list)
    for run in deserialize_from_etdump_flatcc((folder / "run.etdp").read_bytes()).run_data:
        for event in (each.profile_event for each in run.events if each.profile_event):
            key = event.instruction_id if event.name in ("OPERATOR_CALL", "DELEGATE_CALL") else event.name
            spans[key].append((event.end_time - event.start_time) / 1e6)
    for files in (
        ["run.etdp"],
        ["model.pte", "run.etdp"],
        ["run.etdp", "model.etrecord"],
        ["model.pt2", "run.etdp"],
    ):
        time = explain(*(folder / name for name in files))["time"]
        assert {each["index"] for each in time["instructions"]} == {
            key for key in spans if isinstance(key, int)
        }
        for each in time["instructions"]:
            assert each["ms"] == pytest.approx(mean(spans[each["index"]]))
            assert each["deviation_ms"] == pytest.approx(pstdev(spans[each["index"]]), abs=1e-6)
        assert total(time["nodes"]) == pytest.approx(total(time["instructions"]))
        assert (time["runs"], time["loading"][0]["ms"]) == (
            4,
            pytest.approx(mean(spans["Program::load_method"])),
        )
    in_cycles = explain(folder / "run.etdp", "--time-unit", "250MHz")["time"]
    assert in_cycles["ms"] == pytest.approx(4 * time["ms"])


@pytest.mark.parametrize(
    "files",
    [
        ["run.etdp", "model.pte", "model.etrecord"],
        ["run.passlens"],
        ["model.pt2", "run.etdp", "run.passlens", "model.pte"],
    ],
)
def test_times_and_weights_land_on_the_model(explain, image, files):
    folder = image[0]
    report = explain(*(folder / name for name in files))
    [slow] = [each for each in report["time"]["nodes"] if each["node"] == "conv2d_1"]
    assert (slow["module"], slow["source"]) == ("large", line_of(Image, "# slow"))
    # On a busy machine, any one of the others may take longer.
    assert slow["ms"] > median(each["ms"] for each in report["time"]["nodes"])
    assert "layer_norm" in {each["node"] for each in report["time"]["nodes"] if each["cpu_ms"] > 0}
    assert total(report["time"]["nodes"]) == pytest.approx(total(report["time"]["instructions"]))

    parts = report["size"]["parts"]
    assert total(parts, "bytes") == (folder / "model.pte").stat().st_size
    weights = {each["name"]: each["bytes"] for each in parts if "weight" in each["kind"]}
    assert weights == {name: each.nbytes for name, each in image[1].state_dict().items()}


def test_without_the_program_the_time_stays_with_the_delegate(explain, image):
    nodes = explain(image[0] / "run.etdp", image[0] / "model.etrecord")["time"]["nodes"]
    slowest = next(each for each in nodes if not each["cpu_ms"])
    assert slowest["source"] is None
    assert "stays with the delegate" in slowest["note"]


def test_a_delegate_opens_as_the_graph_that_xnnpack_was_given(call, image):
    folder, _, graphs = image
    given = sorted([type(node.xnode_union).__name__ for node in graph.xnodes] for graph in graphs)
    for name in ("model.pte", "run.passlens"):
        delegates = json.loads(call("info", folder / name, "--json").stdout)["methods"]["forward"][
            "delegates"
        ]
        assert sorted(each["operators"] for each in delegates) == given
    assert "kernel_h: 7" in call("print", folder / "model.pte", "--graph", "xnnpack_backend").stdout


@pytest.mark.parametrize("config", [{}, {"extract_delegate_segments": False}, {"external_constants": True}])
def test_a_recording_keeps_the_sizes_and_no_weight(explain, tmp_path, config):
    torch.manual_seed(0)
    model = Tied()
    with passlens.record(tmp_path / "run.passlens"):
        manager = build(tmp_path, torch.export.export(model, (torch.randint(500, (1, 4)),)), **config)
    manager.write_tensor_data_to_file(tmp_path)
    files = [tmp_path / "model.pte", *tmp_path.glob("*.ptd")]
    assert len(files) == 1 + ("external_constants" in config)
    real, kept = explain(*files, tmp_path / "model.etrecord"), explain(tmp_path / "run.passlens")
    assert (
        real["size"]["bytes"]
        == total(real["size"]["parts"], "bytes")
        == sum(each.stat().st_size for each in files)
    )
    for report in (real, kept):
        assert [(each["name"], each["bytes"]) for each in report["size"]["parts"][:2]] == [
            ("table.weight", 64000)
        ] * 2
        (finding,) = (each for each in report["findings"] if each["rule"] == "duplicate-weight")
        assert "table.weight is stored twice:" in finding["message"]
    assert (kept["size"]["bytes"], kept["memory"]["peak_bytes"]) == (
        real["size"]["bytes"],
        real["memory"]["peak_bytes"],
    )

    lines = map(json.loads, (tmp_path / "run.passlens").read_text().splitlines())
    (built,) = (each["built"] for each in lines if "built" in each)
    pieces = b"".join(
        base64.b64decode(piece)
        for file in (built, *built["data"].values())
        for piece in file["pieces"].values()
    )
    assert not any(row.numpy().tobytes()[:8] in pieces for row in model.table.weight.detach())


class Leftover(nn.Module):
    def __init__(self):
        super().__init__()
        for name in ("spare", "added", "returned", "state"):
            self.register_buffer(name, torch.rand(100 + len(name) + (name == "spare") * 50, 100))

    def forward(self, x):
        self.state.add_(x)
        return x + self.added, self.returned


def test_a_weight_that_no_method_reads_is_reported(explain, tmp_path):
    tokens, x = torch.randint(500, (1, 4)), torch.randn(100)
    programs = {
        "forward": torch.export.export(Leftover(), (x,)),
        "other": torch.export.export(Tied(), (tokens,)),
    }
    build(tmp_path, programs, delegated=False)
    report = explain(tmp_path / "model.pte", tmp_path / "model.etrecord")
    (finding,) = (each for each in report["findings"] if each["rule"] == "unused-weight")
    assert finding["message"].startswith("spare is stored, but no instruction reads it.")

    edge = to_edge_transform_and_lower(programs)
    exec(finding["cure"]["code"], {"edge": edge})
    edge.to_executorch().save(str(tmp_path / "cured.pte"))
    assert "unused-weight" not in {each["rule"] for each in explain(tmp_path / "cured.pte")["findings"]}


def test_the_peak_names_the_bound_that_inflates_it(explain, tmp_path):
    shapes = ({1: torch.export.Dim("n", max=2048)},)
    program = torch.export.export(Scores(), (torch.randn(1, 6, 8),), dynamic_shapes=shapes)
    manager = build(tmp_path, program, delegated=False)
    report = explain(tmp_path / "model.pte", tmp_path / "model.etrecord")
    assert report["memory"]["planned_bytes"] == sum(
        manager.executorch_program.execution_plan[0].non_const_buffer_sizes
    )
    assert [each["bytes"] for each in report["memory"]["peak"][:2]] == [4 * 2048 * 2048] * 2
    (finding,) = (each for each in report["findings"] if each["rule"] == "memory-peak")
    assert finding["source"] == line_of(Scores, "# large")
    assert "2048 in dimension 1 of x" in finding["message"]


def test_branches_loops_and_state(explain, tmp_path):
    x = torch.rand(3, 6, 4)
    build(tmp_path, torch.export.export(Stateful(), (x,)), delegated=False)
    profile(tmp_path, ("forward", x), ("forward", -x))
    report = explain(*tmp_path.glob("model.*"), tmp_path / "run.etdp")
    branches = [
        each
        for each in report["time"]["instructions"]
        if each["operator"] in ("aten.sin.out", "aten.cos.out")
    ]
    assert [(each["min_ms"], each["max_ms"]) for each in branches] == [
        (0, 2 * each["ms"]) for each in branches
    ]
    assert {each["source"] for each in branches} == {line_of(Stateful, "torch.cond")}
    assert (len(branches), report["time"]["runs"]) == (2, 2)
    stretches = sorted((each["offset"], each["offset"] + each["bytes"]) for each in report["memory"]["peak"])
    assert all(a[1] <= b[0] for a, b in pairwise(stretches))
    assert any(each["type"] == "f32[6, 4]" and each["first"] == 0 for each in report["memory"]["peak"])


def test_the_method_that_ran_is_found_and_other_files_are_refused(call, explain, image, tmp_path):
    tokens, x = torch.randint(500, (1, 4)), torch.randn(1, 6, 8)
    build(
        tmp_path,
        {"forward": torch.export.export(Tied(), (tokens,)), "score": torch.export.export(Scores(), (x,))},
    )
    profile(tmp_path, ("score", x))
    time = explain(tmp_path / "model.pte", tmp_path / "run.etdp", tmp_path / "model.etrecord")["time"]
    assert line_of(Scores, "# large") in {each["source"] for each in time["nodes"]}

    for ours in ("model.pte", "model.etrecord", "run.passlens"):
        assert (
            "do not belong together" in call("explain", image[0] / ours, tmp_path / "run.etdp", code=2).stderr
        )
    for ours in ("model.pt2", "model.etrecord", "run.passlens"):
        assert (
            "do not belong together"
            in call("explain", image[0] / ours, tmp_path / "model.pte", code=2).stderr
        )


def test_a_comparison_leads_with_the_outcomes(call, image, tmp_path):
    folder, model, _ = image
    x = torch.randn(1, 3, 40, 40)
    build(tmp_path, torch.export.export(model, (x,)), delegated=False)
    profile(tmp_path, ("forward", x))
    arguments = (
        "diff",
        tmp_path / "model.pte",
        folder / "model.pte",
        "--times",
        f"{tmp_path}/run.etdp,{folder}/run.etdp",
    )
    outcomes = json.loads(call(*arguments, "--json", code=1).stdout)["outcomes"]
    assert [outcomes["partitions"][side] for side in ("before", "after")] == [0, 2]
    assert outcomes["file_bytes"]["after"] == (folder / "model.pte").stat().st_size
    assert "-3 aten.convolution.out" in outcomes["cpu_calls"]["remark"]
    assert call(*arguments, code=1).stdout.splitlines()[3].startswith("Time")
