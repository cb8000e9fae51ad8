"""Why a partitioner leaves a node on the CPU: real partitioners, and one that is new to the recorder."""

import copy
import importlib
import json
import logging
from pathlib import Path

import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.backend.partitioner import Partitioner, PartitionResult
from torch import nn
from torch.export import export
from torch.fx.passes.operator_support import OperatorSupportBase

log = logging.getLogger("vendor")


class Sorts(nn.Module):
    def forward(self, x):
        return torch.add(x.sort(1)[0], x, alpha=2).tanh()


@pytest.fixture(scope="module")
def edge():
    config = EdgeCompileConfig(_check_ir_validity=False)
    return to_edge(export(Sorts(), (torch.randn(2, 4),)), compile_config=config).exported_program()


@pytest.fixture
def refusals(record):
    def run(function):
        [stage] = [stage for stage in record(function).stages if "verdicts" in stage]
        return stage.get("refusals", {})

    return run


def test_xnnpack_gives_a_reason_or_is_asked_for_one(refusals, edge):
    assert refusals(lambda: XnnpackPartitioner()(copy.deepcopy(edge))) == {
        "aten_sort_default": "the partitioner has no config for this operator",
        "aten_add_tensor": "Add node doesn't support alpha != 1",
    }


def test_an_operator_that_was_refused_before_it_was_decomposed(refusals):
    class Projects(nn.Module):
        def forward(self, x, weight):
            return nn.functional.linear(x, weight)

    program = export(Projects(), (torch.ones(2, 3).double(), torch.ones(4, 3).double()))
    reasons = refusals(lambda: to_edge_transform_and_lower(program, partitioner=[Picky()]))
    assert reasons["aten_mm_default"] == (
        "No kernel for this node. It is a part of aten.linear.default, which was refused and then "
        "decomposed: the weight is an input"
    )


def test_a_constant_call_below_a_delegate_is_to_be_computed_once(record, call):
    class Positions(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.Parameter(torch.rand(2, 4))

        def forward(self, x):
            return x + self.table.sigmoid().cumsum(1)

    program = export(Positions(), (torch.ones(2, 4),))
    recording = record(lambda: to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]))
    (finding,) = json.loads(call("explain", recording.path, "--json").stdout)["findings"]
    assert "depends on no input" in finding["remedy"]


class Support(OperatorSupportBase):
    def is_node_supported(self, submodules, node):
        if "sort" not in node.name:
            log.debug("[Vendor] No kernel for node %s.", node)
        if "tanh" in node.name:
            log.warning("Too hot")
        return False


class Picky(Partitioner):
    def ops_to_not_decompose(self, program):
        return [torch.ops.aten.linear.default], lambda node: log.info("the weight is an input")

    def partition(self, program):
        for node in program.graph.nodes:
            Support().is_node_supported({}, node)
        return PartitionResult(program, {})


def test_an_unknown_backend_is_overheard_and_prints_what_it_did_before(refusals, edge, caplog):
    caplog.set_level(logging.WARNING, "vendor")
    caplog.handler.setLevel(logging.DEBUG)
    assert refusals(lambda: Picky()(edge)) == {
        "aten_add_tensor": "No kernel for this node",
        "aten_tanh_default": "No kernel for this node. Too hot",
    }
    assert [(each.message, each.funcName) for each in caplog.records] == [("Too hot", "is_node_supported")]


def test_vulkan(refusals, edge):
    from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner

    reasons = refusals(lambda: VulkanPartitioner()(copy.deepcopy(edge)))
    assert reasons["aten_sort_default"] == "no operator implementation"


def test_core_ml_logs_a_text_once_and_each_node_gets_it(refusals):
    from executorch.backends.apple.coreml.partition import CoreMLPartitioner

    twice = to_edge(export(nn.Sequential(nn.Tanh(), nn.Tanh()), (torch.ones(2),))).exported_program()
    reasons = refusals(lambda: CoreMLPartitioner(skip_ops_for_coreml_delegation=["aten.tanh.default"])(twice))
    assert ["skip_ops_for_coreml_delegation" in reason for reason in reasons.values()] == [True, True]


def test_arm_and_the_passes_inside_its_adapter(record):
    from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
    from executorch.backends.arm.tosa.partitioner import TOSAPartitioner

    program, config = export(Sorts(), (torch.randn(2, 4),)), EdgeCompileConfig(_check_ir_validity=False)
    partitioner = TOSAPartitioner(TosaCompileSpec("TOSA-1.0+FP"))
    recording = record(lambda: to_edge_transform_and_lower(program, None, [partitioner], None, config))
    stage = recording.stage("TOSAPartitioner")
    assert stage["backend"] == "TOSABackend"
    assert "TOSA" in stage["refusals"]["aten_sort_default"]
    names = recording.names("TOSABackend partition 1")
    assert names.count("DecomposeAddSubAlphaPass") == 1
    assert not [name for name in names if "Adapter" in name]


@pytest.fixture
def vendors(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "targets")
    return importlib.import_module("vendors")


class Scans(nn.Module):
    def forward(self, x):
        return torch.add(x.erf(), x, alpha=2).atanh()


def test_samsung(refusals, vendors):
    reasons = refusals(lambda: vendors.samsung(export(Scans(), (torch.rand(2, 4),))))
    assert reasons["aten_add_tensor"] == "Currently, only alpha 1 for add is supported"
    assert reasons["aten_atanh_default"] == "the backend has no builder for this operator"


def test_qualcomm(refusals, vendors):
    reasons = refusals(lambda: vendors.qualcomm(Scans(), (torch.rand(2, 4),)))
    assert "No node visitor, unsupported" in reasons.values()
