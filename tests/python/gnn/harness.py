"""Takes a model through export, the command line and back into PyTorch."""

import json
import operator
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch

import passlens


@dataclass
class Rewritten:
    path: Path
    steps: list
    findings: list

    def load(self):
        return torch.export.load(self.path)

    def problems(self):
        return [(each["rule"], each["node"]) for each in self.findings if each["severity"] != "note"]


def export(model, inputs, path, *sites, strict=False, **options):
    with passlens.substitutions(*sites, **options):
        program = torch.export.export(model, tuple(inputs), strict=strict)
    torch.export.save(program, path)
    return program


def rewrite(cli, before, *arguments, passes="static-shapes"):
    after = before.with_stem(f"{before.stem}-after")
    command = [cli, "run", before, "--passes", passes, "-o", after, "--json", *arguments]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=120).stdout)
    return Rewritten(after, report["steps"], report["findings"])


def operators(program):
    calls = (node for node in program.graph.nodes if node.op == "call_function")
    return [str(node.target) for node in calls if node.target is not operator.getitem]


def opaque_nodes(program):
    return [node for node in program.graph.nodes if str(node.target).startswith("passlens.")]


class ShapeChecker(torch.fx.Interpreter):
    """Runs a graph, and holds each node to the dtype and fixed shape that the file gives it."""

    def run_node(self, node):
        result = super().run_node(node)
        if isinstance(result, torch.Tensor) and node.op == "call_function" and node.users:
            promised = node.meta["val"]
            assert all(type(size) is int for size in promised.shape), node.name
            assert (result.dtype, result.shape) == (promised.dtype, promised.shape), node.name
        return result


def run_static(program, samples):
    """The program's result for each sample, once it is known to hold only ATen operators of fixed shape."""
    assert [name for name in operators(program) if not name.startswith("aten.")] == []
    module = program.module()
    ShapeChecker(module).run(*samples[0], enable_io_processing=False)
    return [module(*sample) for sample in samples]


def assert_same(got, want):
    """Edge lists may differ in order, and in columns of -1."""
    if want.is_floating_point() or want.dim() != 2:
        torch.testing.assert_close(got, want, atol=2e-5, rtol=1e-4)
    else:
        assert sorted(edge for edge in got.t().tolist() if edge != [-1, -1]) == sorted(want.t().tolist())
