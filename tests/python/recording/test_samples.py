"""The built program against the user's model in float, on samples."""

import copy
import math

import pytest
import torch
from pipelines import Net, build, quantize
from recorded import Recording, cause
from torch import nn
from torch.export import Dim, export
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_

import passlens
from passlens._recording.settings import without_secrets

FOUR_BITS = Int8DynamicActivationIntxWeightConfig(torch.int4, PerGroup(32))


def linears(*widths):
    return {f"l{n}": nn.Linear(*widths[n : n + 2]) for n in range(len(widths) - 1)}


def test_four_bits_are_judged_against_the_float_model_and_stay_quiet(examine):
    model = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)).eval()
    samples, in_float = [(torch.randn(1, 64),) for _ in range(12)], copy.deepcopy(model)
    recording = examine(
        lambda: (quantize_(model, FOUR_BITS), build(export(model, samples[0]))), samples=samples
    )
    want, got = (torch.cat([each(*sample) for sample in samples]).detach() for each in (in_float, model))
    outputs = recording.lines("outputs")[0]["outputs"]
    assert outputs["sqnr_db"] == pytest.approx(20 * math.log10(want.norm() / (want - got).norm()), abs=0.3)
    assert outputs["worst_sample"] == ((want - got).norm(dim=1) / want.norm(dim=1)).argmax()
    assert {name: (each["result"], each["inputs"]) for name, each in recording.checks().items()} == {
        "runtime": ("passed", 12),
        "accuracy": ("passed", 12),
    }
    assert len(recording.stage("export")["quantization"]["layers"]) == 2
    assert [each for each in recording.findings() if each["severity"] != "note"] == []


def test_the_layer_that_four_bits_ruin(examine):
    def forward(m, x):
        x = m.l0(x) * (torch.arange(64) % 32 > 0)
        x = m.l1(x)  # cause
        return m.l2(x)

    model = Net(forward, **linears(64, 64, 64, 32))
    model.l1.weight.data[:, ::32] = 5
    [found] = examine(lambda: (quantize_(model, FOUR_BITS), export(model, (torch.randn(8, 64),)))).findings()
    assert (found["rule"], found["source"]) == ("quantization-loss", cause(forward))
    assert found["cure"]["arguments"] == {"bits": 4, "modules": ["l1"]}


def test_without_samples_the_calibration_counts(examine):
    def calibrate(prepared):
        prepared(torch.randn(12, 16))  # three times the exported batch

    model, inputs = nn.Linear(16, 4).eval(), (torch.randn(4, 16),)
    recording = examine(
        lambda: build(export(quantize(model, inputs, calibrate, shapes=({0: Dim.AUTO},)), inputs))
    )
    assert "4 inputs from the script's calibration" in recording.checks()["runtime"]["reason"]


def test_one_sample_outside_the_calibration(examine):
    samples = [(torch.randn(4, 16) * scale,) for scale in (1, 1, 30, 1)]
    found = examine(lambda: quantize(nn.Linear(16, 4), samples[0]), samples=samples).findings()
    assert "sample 2 has" in found[0]["message"]
    assert "Calibrate" in found[0]["remedy"]


def test_scores_that_share_a_scale_with_boxes(examine):
    def forward(m, x):
        boxes, scores = m.l0(x).sigmoid() * 640, m.l1(x).sigmoid()
        both = torch.cat([boxes, scores], 1)  # cause
        return both * m.keep

    model = Net(forward, keep=torch.ones(8), **linears(4, 4, 4))
    [found] = examine(lambda: quantize(model, (torch.randn(20, 4),))).findings()
    assert (found["rule"], found["source"]) == ("output-loss", cause(forward))
    assert "indices 4 to 7 of dimension 1" in found["message"]


def test_a_prompt_and_its_tokens_share_the_state_and_are_timed_apart(examine):
    def forward(m, x, at):
        return x @ m.cache.index_copy_(0, at, x).T

    model, length = Net(forward, cache=torch.zeros(16, 4)), Dim("n", max=8)
    samples = [
        (torch.randn(8, 4), torch.arange(8)),
        *((torch.randn(1, 4), torch.tensor([n])) for n in (8, 9, 10)),
    ]
    example = (torch.ones(3, 4), torch.arange(3))
    recording = examine(
        lambda: build(export(model, example, dynamic_shapes=(({0: length},) * 2,))), samples=samples
    )
    assert recording.findings() == []
    assert recording.lines("outputs")[0]["outputs"]["worst_sqnr_db"] > 100
    assert [(each["inputs"], each["samples"]) for each in recording.lines("etdump")] == [
        (["f32[8, 4]", "i64[8]"], 1),
        (["f32[1, 4]", "i64[1]"], 3),
    ]
    assert not model.cache.any()


def test_a_sample_that_the_model_takes_and_the_program_does_not(examine):
    samples = [(torch.ones(2),), (torch.ones(3),)]
    [found] = examine(lambda: build(export(nn.Tanh(), samples[0])), samples=samples).findings()
    assert found["rule"] == "runtime-failed"
    assert "sample 1, which is f32[3]" in found["message"]


def test_state_in_a_plain_attribute(examine):
    class Counts(nn.Module):
        step = 0

        def forward(self, x):
            self.step += 1  # cause
            return x * self.step

    [found] = examine(lambda: build(export(Counts(), (torch.ones(2),)))).findings()
    assert (found["rule"], found["source"]) == ("output-loss", cause(Counts.forward))


def test_state_in_a_list_is_named_with_samples_too(examine):
    class Remembers(nn.Module):
        def __init__(self):
            super().__init__()
            self.calls, self.past = 0, []

        def forward(self, x):
            self.calls += 1
            self.past.append(x)  # cause
            return torch.stack(self.past).sum(0)

    samples = [(torch.randn(4),) for _ in range(3)]
    [found] = examine(lambda: build(export(Remembers(), samples[0])), samples=samples).findings()
    assert found["source"] == cause(Remembers.forward)
    assert "the attribute past" in found["message"]


def test_float16_is_held_against_float32_where_it_overflows(examine):
    def forward(m, x):
        x = x + x.masked_fill(x > 0, -torch.inf).exp()  # a mask is no overflow
        power = x * x  # cause
        return x * power.mean(-1, keepdim=True).rsqrt()

    def findings(size):
        example = ((torch.rand(2, 8) + 1).half() * size,)
        return examine(lambda: build(export(Net(forward), example)), run=False).findings()

    [found] = findings(1000)
    assert (found["rule"], found["source"]) == ("output-loss", cause(forward))
    assert findings(1) == []


def test_a_model_that_gives_only_nan_does_not_pass(examine):
    recording = examine(lambda: build(export(Net(lambda m, x: x.log()), (-torch.ones(4),))), run=False)
    assert recording.checks()["accuracy"]["result"] == "skipped"


def test_one_tensor_as_the_example_of_two_inputs(record):
    def script(forward):
        return export(Net(forward), (torch.ones(2),) * 2)  # cause

    [found] = record(lambda: script(lambda m, x, y: x - y.sin())).findings()
    assert (found["rule"], found["source"]) == ("output-loss", cause(script))
    assert record(lambda: script(lambda m, x, y: y.sin())).findings() == []


def test_a_buffer_that_two_methods_share(examine):
    def forward(m, x):
        return m.total.add_(x) * 2  # cause

    def script():
        first = Net(forward, total=torch.zeros(4))
        models = {"add": first, "clear": Net(lambda m, x: m.total.mul_(0) + x, total=first.total)}
        build({name: export(each, (torch.ones(4),)) for name, each in models.items()})

    recording = examine(script, samples={"add": [(torch.ones(4),)] * 3})
    assert [(each["rule"], each["source"]) for each in recording.findings()] == [
        ("unshared-buffer", cause(forward))
    ]
    assert [recording.checks(track)["runtime"]["inputs"] for track in ("main", "program 2")] == [3, 1]
    assert recording.stage("to_executorch", "program 2")["method"] == "clear"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": [(torch.ones(1),), (torch.ones(1),)]}, "samples="),
        ({"samples": (torch.ones(1), torch.ones(1))}, "one tuple of inputs"),
        ({"samples": []}, "empty"),
        ({"samples": [(torch.ones(1),)], "run": False}, "only used with"),
    ],
)
def test_inputs_of_the_wrong_form_are_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message), passlens.record(tmp_path / "a", **{"run": True} | options):
        pass


def test_the_command_takes_samples_from_a_file_of_tensors_only(record_script, tmp_path):
    options = ["--accuracy", "--samples", "samples.pt"]
    torch.save([(nn.ReLU(),)], tmp_path / "samples.pt")
    done = record_script(tmp_path, "print('ran')", options=options)
    assert (done.returncode, done.stdout) == (2, "")
    assert "samples.pt: is not a file of tensors" in done.stderr
    torch.save([(torch.ones(1, 32) * n,) for n in (1, 2)], tmp_path / "samples.pt")
    script = """import torch
from torchao.quantization import IntxWeightOnlyConfig, quantize_
quantize_(model := torch.nn.Linear(32, 8), IntxWeightOnlyConfig())
torch.export.export(model, (torch.ones(1, 32),))
"""
    assert record_script(tmp_path, script, options=options).returncode == 0
    assert Recording(tmp_path / "run.passlens").checks()["accuracy"]["inputs"] == 2


def test_the_recorded_command_holds_no_secret():
    words = ["--hf-token", "a", "base.api_key=b", "--tokenizer", "c", "https://me:d@host/e", "--max-tokens=5"]
    kept = ["--hf-token", "…", "base.api_key=…", "--tokenizer", "c", "https://…@host/e", "--max-tokens=5"]
    assert without_secrets(words) == kept


def test_a_write_to_a_buffer_that_the_export_does_not_see(examine):
    def through_data(m, x):
        total = m.total + x
        m.total.data = total  # cause
        return total

    def as_advised(m, x):
        total = m.total + x
        m.total.copy_(total.detach())
        return total

    def findings(forward):
        return examine(lambda: build(export(Net(forward, total=torch.zeros(2)), (torch.ones(2),)))).findings()

    [found] = findings(through_data)
    assert found["source"] == cause(through_data)
    assert "self.total.copy_(value.detach())" in found["remedy"]
    assert findings(as_advised) == []


@pytest.mark.parametrize(
    ("sample", "words"),
    [((torch.ones(2).double(), 2), "torch.float32"), ((torch.ones(2), 3), "the constant 2")],
)
def test_a_sample_of_another_dtype_or_number(examine, sample, words):
    model = Net(lambda m, x, factor: x * factor)
    [found] = examine(lambda: build(export(model, (torch.ones(2), 2))), samples=[sample]).findings()
    assert words in found["message"]
    assert "dynamic_shapes" not in found["remedy"]


def test_an_overflow_is_not_also_blamed_on_the_runtime(examine):
    def forward(m, x):
        scores = x @ x.transpose(1, 2)  # cause
        return scores.softmax(-1) @ x

    inputs = (torch.randn(1, 6, 64).half() * 100,)
    recording = examine(lambda: build(export(Net(forward), inputs)))
    assert [(each["rule"], each["source"]) for each in recording.findings()] == [
        ("output-loss", cause(forward))
    ]


def test_boxes_that_swap_places_are_not_ruined(examine):
    def forward(m, x):
        return m.boxes(x)[m.scores(x)[:, 0].topk(100).indices]

    model, inputs = Net(forward, boxes=nn.Linear(8, 4), scores=nn.Linear(8, 1)), (torch.randn(400, 8),)
    recording = examine(lambda: build(export(quantize(model, inputs), inputs)), run=False)
    assert recording.lines("outputs")[0]["outputs"]["sqnr_db"] < 10
    assert [each["severity"] for each in recording.findings()] == ["note"]
