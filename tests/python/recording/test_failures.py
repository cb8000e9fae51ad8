"""Exports and lowerings that throw get a line, a sentence, and a cure that was tried.

Sound ones get no blame.
"""

import contextlib
import io
from types import SimpleNamespace

import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir import to_edge
from executorch.exir.pass_base import PassResult
from executorch.exir.passes import MemoryPlanningPass
from pipelines import Net, Network, build, quantize
from recorded import cause
from torch import nn
from torch.export import Dim, experimental, export
from torchao.quantization import (
    Int8DynamicActivationIntxWeightConfig,
    IntxWeightOnlyConfig,
    PerGroup,
    quantize_,
)
from torchao.quantization.pt2e.quantize_pt2e import prepare_pt2e

X = (torch.ones(6, 4),)


@pytest.fixture
def error_of(examine):
    def run(script):
        def quiet():
            with contextlib.suppress(Exception):
                script()

        recording = examine(quiet)
        assert recording.unclosed == []
        [error] = [stage["error"] for stage in recording.stages if "error" in stage]
        return error

    return run


def fixed(m, x):
    x = x.sin()
    return x + torch.ones(6, 1)  # cause


def bounded(m, x):
    x = x.sin()
    return x + torch.ones(10, 4)[: x.shape[0]]  # cause


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(("forward", "needs"), [(fixed, "== 6"), (bounded, "10")])
def test_a_violated_constraint_points_to_its_guard(error_of, forward, needs, strict):
    error = error_of(
        lambda: export(Net(forward), X, dynamic_shapes=(({0: Dim("n", max=64)},),), strict=strict)
    )
    assert error["source"] == cause(forward)
    assert needs in error["summary"]


@pytest.mark.parametrize("operator", ["erf", ""])
def test_a_pass_that_names_no_node_is_narrowed_unless_any_program_fails(error_of, operator):
    def forward(m, x):
        x = x.sin().cos()
        x = x.erf()  # cause
        return x.tanh().exp()

    def picky(module):
        if operator in str([node.target for node in module.graph.nodes if node.op != "placeholder"]):
            raise KeyError(7)
        return PassResult(module, False)

    error = error_of(lambda: to_edge(export(Net(forward), X)).transform([picky]))
    assert (error.get("origin"), error["source"] == cause(forward)) == (operator or None, bool(operator))


def test_a_fake_tensor_from_an_earlier_export(error_of):
    class Caches(nn.Module):
        grid = None

        def forward(self, x):
            if self.grid is None:
                self.grid = torch.arange(4) + 0.5  # cause
            return x + self.grid

    def script():
        model = Caches()
        with torch._subclasses.FakeTensorMode():
            model(torch.ones(6, 4))
        build(export(model, X))

    error = error_of(script)
    assert (error["rule"], error["source"]) == ("stale-tensor", cause(Caches.forward))


def test_a_config_that_the_backend_takes_is_tried(error_of):
    model = nn.Sequential(nn.Linear(32, 8)).eval()
    config = IntxWeightOnlyConfig(torch.int4, PerGroup(32))
    error = error_of(lambda: (quantize_(model, config), build(export(model, (torch.ones(1, 32),)))))
    tried = {"note": "With it, the program builds and runs."}
    assert error["cure"] == {"kind": "quantize-linears", "arguments": {"bits": 4}, "tried": tried}


def test_skipping_the_check_is_a_cure_only_where_there_is_a_kernel(error_of):
    error = error_of(lambda: to_edge(export(Net(lambda m, x: torch.var_mean(x, 1)[0]), X)))
    assert error["cure"]["kind"] == "skip-ir-check"
    error = error_of(lambda: to_edge(export(Net(lambda m, x: torch.linalg.inv(x)), (torch.eye(2),))))
    assert "cure" not in error
    assert "_check_ir_validity=False was tried" in error["remedy"]


def test_a_backend_that_needs_whole_operators(error_of):
    model = nn.Sequential(nn.Linear(32, 8)).eval()
    quantize_(model, Int8DynamicActivationIntxWeightConfig(torch.int4, PerGroup(32)))
    inputs, partitioner = (torch.ones(1, 2, 32),), XnnpackPartitioner()
    error = error_of(lambda: to_edge(export(model, inputs)).to_backend(partitioner).to_executorch())
    assert error["cure"]["kind"] == "lower-in-one-call"


def test_the_calls_around_a_failed_pass_say_that_they_threw(planted):
    stages = [stage for stage in planted("Throw").stages if stage.get("threw")]
    assert stages[-1]["stage"] == "to_edge_transform_and_lower"
    assert not any("error" in stage for stage in stages)


def integer(m, x):
    return x[: int(x.sum().item())]  # cause


def comparison(m, x):
    return x.sin() if x.long().sum().item() > 3 else x  # cause


def wrong_width(m, x):
    return x @ torch.ones(5, 2)  # cause


def needs_data(m, x):
    return x if x.untyped_storage().tolist() else x + 1  # cause


@pytest.mark.parametrize(
    ("forward", "words"),
    [
        (integer, "needs a Python integer"),
        (comparison, "whether n > 3"),
        (wrong_width, "without an export too"),
        (needs_data, "works in PyTorch"),
    ],
)
def test_why_a_line_cannot_be_traced(error_of, forward, words):
    error = error_of(lambda: export(Net(forward), X))
    assert error["source"] == cause(forward)
    assert words in error["summary"]


def test_a_write_to_a_tensor_that_has_two_names(error_of):
    def forward(m, x):
        return m.first.add_(x) + m.second.mul_(x)  # cause

    shared = torch.zeros(6, 4)
    error = error_of(lambda: export(Net(forward, first=shared, second=shared), X).run_decompositions())
    assert error["source"] == cause(forward)
    assert "first and second share" in error["summary"]


def test_buffers_that_a_plain_object_holds_too(error_of):
    def forward(m, x):
        keys = m.cache.keys.add_(x)  # cause
        return keys + m.cache.values.add_(x)

    model = Net(forward, keys=torch.zeros(6, 4), values=torch.zeros(6, 4))
    model.cache = SimpleNamespace(keys=model.keys, values=model.values)
    error = error_of(lambda: export(model, X).run_decompositions())
    assert error["source"] == cause(forward)
    assert "strict=True" in error["remedy"]


def test_an_input_takes_a_value_that_needs_a_gradient(error_of):
    def forward(m, x, cache):
        cache.copy_(x * m.weight)  # cause
        return x

    model = Net(forward, weight=nn.Parameter(torch.ones(4)))
    error = error_of(lambda: to_edge(export(model, (*X, torch.zeros(6, 4)))).to_executorch())
    assert (error["source"], error["cure"]["kind"]) == (cause(forward), "freeze-weights")


def test_a_write_to_a_plain_attribute(error_of):
    model = Net(lambda m, x: m.total.add_(x) * 2)
    model.total = torch.zeros(6, 4)
    error = error_of(lambda: export(model, X).run_decompositions())
    assert "writes to total" in error["summary"]


def test_a_custom_operator_without_a_fake(error_of):
    twice = torch.library.custom_op(
        "tests::twice", lambda x: x * 2, mutates_args=(), schema="(Tensor x) -> Tensor"
    )
    error = error_of(lambda: export(Net(lambda m, x: twice(x)), X))
    assert "custom operator tests::twice" in error["summary"]


def test_a_layer_that_quantize_refuses(error_of):
    def script():
        model = nn.Sequential(nn.Linear(32, 48), nn.Linear(48, 8))
        quantize_(model, IntxWeightOnlyConfig(torch.int4, PerGroup(32)))  # cause

    error = error_of(script)
    assert error["source"] == cause(script)
    assert "the layer 1, whose weight has the shape [8, 48]" in error["summary"]


def test_a_use_that_a_quantized_weight_does_not_support(error_of):
    model = Net(lambda m, x: x @ m.linear.weight.t(), linear=nn.Linear(32, 8))
    config = IntxWeightOnlyConfig(torch.int8, PerGroup(32))
    error = error_of(lambda: (quantize_(model, config), export(model, (torch.ones(1, 32),))))
    assert "quantize_ does not support" in error["summary"]


def test_a_calibration_that_throws(error_of):
    def forward(m, x):
        x = (x - 9).log()  # cause
        return m.linear(x)

    def script():
        quantize(nn.Linear(4, 4), X, lambda prepared: prepared(torch.ones(2, 4)))  # cause

    error = error_of(lambda: quantize(Net(forward, linear=nn.Linear(4, 4)), X))
    assert error["source"] == cause(forward)
    assert "cannot take the values of aten.log" in error["summary"]
    error = error_of(script)
    assert error["source"] == cause(script)
    assert "only inputs like the export's example" in error["summary"]


def test_an_export_of_the_prepared_model(error_of):
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config())
    error = error_of(lambda: export(prepare_pt2e(export(nn.Linear(4, 4), X).module(), quantizer), X))
    assert "convert_pt2e" in error["remedy"]


def with_a_string():
    build(export(Net(lambda m, x, mode: x.sin()), (*X, "sin")))


def with_the_apps_buffers():
    program = export(Net(lambda m, x: m.state.add_(x) * 2, state=torch.zeros(6, 4)), X)
    planning = MemoryPlanningPass(alloc_mutable_buffers=False)
    build(program, memory_planning_pass=planning, emit_mutable_buffer_names=True)


def for_training():
    model = Net(lambda m, x: m.linear(x).sum(), linear=nn.Linear(4, 3))
    to_edge(experimental._export_forward_backward(export(model, X, strict=True))).to_executorch()


@pytest.mark.parametrize(
    ("script", "result"),
    [(with_a_string, "skipped"), (with_the_apps_buffers, "skipped"), (for_training, "passed")],
)
def test_no_innocent_node_is_blamed(examine, script, result):
    recording = examine(script)
    assert [each["rule"] for each in recording.findings()] == ["not-run"] * (result == "skipped")
    assert [recording.checks()[name]["result"] for name in ("runtime", "accuracy")] == [result, "passed"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (lambda: export(nn.ReLU(), list(X)), "refuses it: Expecting `args` to be a tuple"),
        (lambda: export(torch.jit.trace(nn.Linear(4, 4), X), X), "refuses it: Exporting a ScriptModule"),
        (lambda: export(Net(lambda m, x: x * int(io.StringIO("2").read())), X, strict=True), "strict=True"),
    ],
)
def test_a_failure_that_is_not_about_data(error_of, script, words):
    assert words in error_of(script)["summary"]


def test_a_layer_with_packed_weights(error_of):
    def forward(m, x):
        x = x.sin()
        return m.linear(x)  # cause

    model = torch.ao.quantization.quantize_dynamic(Net(forward, linear=nn.Linear(4, 4)))
    error = error_of(lambda: export(model, X))
    assert error["source"] == cause(forward)
    assert "torch.ao.quantization" in error["summary"]


def test_quantize_in_another_file_than_the_model_points_to_the_layer(error_of):
    error = error_of(lambda: quantize_(Network(), IntxWeightOnlyConfig(torch.int4, PerGroup(32))))
    assert error["source"] == cause(Network.forward)
    assert "calls quantize_ at test_failures.py" in error["summary"]
