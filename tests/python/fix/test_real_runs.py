"""A few whole runs on small models, judged in ExecuTorch's runtime."""

import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from executorch import exir
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.runtime import Runtime
from small_models import decibels, with_fragile_layer
from torchao.quantization.pt2e import quantize_pt2e

import passlens

THROWING_SCRIPT = """
import torch
from executorch import exir

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.arange(4.0))
        self.register_buffer("cache", torch.full((2, 4), 8.0))

    def forward(self, x):
        self.cache.index_copy_(0, torch.tensor([1]), x * self.weight)
        return self.cache * x

if __name__ == "__main__":
    print("ran")
    exir.to_edge(torch.export.export(Model(), (torch.ones(1, 4),))).to_executorch()
"""


def run(file, *inputs):
    return Runtime.get().load_program(file).load_method("forward").execute(inputs)[0].clone()


def lines_of(recording, key):
    return [line[key] for line in map(json.loads, Path(recording).read_text().splitlines()) if key in line]


def command(*arguments):
    return [sys.executable, "-m", "passlens", "fix", *arguments]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_script_that_throws_is_repaired_and_ctrl_c_keeps_the_best_so_far(call):
    Path("export.py").write_text(THROWING_SCRIPT)
    with subprocess.Popen(
        command("export.py"),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        table = []
        for line in process.stderr:
            table.append(line)
            if line.startswith("+") and "initialize-buffers" in line:
                process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "ran\n"
    assert process.returncode == 0, "".join(table)
    assert "passlens: interrupted.\n" in table

    model, x = runpy.run_path("export.py")["Model"], torch.ones(1, 4)
    assert torch.equal(run("fixed.pte", x), model()(x))
    assert runpy.run_path("fixed.py")["build"](model(), (x,)).buffer == Path("fixed.pte").read_bytes()
    assert {"freeze-weights", "initialize-buffers"} <= set(lines_of("fixed.passlens", "stage"))
    trials = lines_of("fixed.passlens", "trial")
    assert trials[0]["cures"] == []
    assert [len(each["cures"]) for each in trials if each.get("chosen")] == [2]
    call("check", "fixed.passlens", "--fail-on", "wrong-values")


def test_a_ruined_quantization_is_mended_with_one_layer_in_float(call):
    def script():
        config = xnnpack_quantizer.get_symmetric_quantization_config()
        quantizer = xnnpack_quantizer.XNNPACKQuantizer().set_global(config)
        module = quantize_pt2e.prepare_pt2e(torch.export.export(model, samples[0]).module(), quantizer)
        for each in samples:
            module(*each)
        program = torch.export.export(quantize_pt2e.convert_pt2e(module), samples[0])
        exir.to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()

    model, samples = with_fragile_layer(), [(torch.randn(4, 128),) for _ in range(6)]
    fixed = passlens.fix(script, output="small.pte", prefer="size")
    assert fixed.is_good
    assert fixed.trials[0]["sqnr_db"] < 15
    x = torch.randn(4, 128)
    assert decibels(model(x).detach(), run(fixed.program, x)) > 28
    assert fixed.program.stat().st_size < 0.6 * sum(each.nbytes for each in model.parameters())
    assert runpy.run_path(fixed.source)["build"](model, samples[0]).buffer == fixed.program.read_bytes()
    call("check", fixed.recording, "--fail-on", "wrong-values")


def test_a_command_times_the_programs_and_what_is_not_mended_is_said(call, capsys):
    def script():
        shapes = ({0: torch.export.Dim.AUTO},)
        program = torch.export.export(with_fragile_layer(), (torch.randn(4, 128),), dynamic_shapes=shapes)
        exir.to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()

    fixed = passlens.fix(
        script, min_sqnr=149, seconds=1e-3, measure="sh -c 'test -s {} && echo run 1: 7.5 ms'"
    )
    assert "Not mended: Dimension 0 of the input" in capsys.readouterr().err
    assert [each["ms"] for each in fixed.trials] == [7.5]
    assert not fixed.is_good
    call("check", fixed.recording, "--fail-on", "wrong-values", code=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "export.pte"], "export.py: fix would overwrite this"),
        (["-o", "model.pte"], "model.py: fix would overwrite this"),
        (["-o", "written.pte"], "written.pte: the script writes this itself"),
        (["-o", "nowhere/fixed.pte"], "nowhere: no such folder"),
        (["-o", "fixed"], "must end in .pte"),
        (["--min-sqnr", "nan"], "must be a number"),
        (["--measure", "./absent {}"], "no such command"),
        ([], "exported no model"),
    ],
)
def test_bad_input_changes_no_file(arguments, message):
    files = {"export.py": "open('written.pte', 'w').write('mine')", "model.py": "pass", "written.pte": "mine"}
    for name in ("export.py", "model.py"):
        Path(name).write_text(files[name])
    done = subprocess.run(command(*arguments, "export.py"), capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert message in done.stderr
    assert {name: Path(name).read_text() for name in os.listdir()}.items() <= files.items()
