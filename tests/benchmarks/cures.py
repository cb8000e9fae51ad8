"""Measures what `for-xnnpack` gains on five transformers. Exits with 1 if one misses the aim.

PYTHONPATH=app/python "$(packaging/test-env torch-2.15)" tests/benchmarks/cures.py [MODEL...] [--layers N]

It needs transformers and passlens-cli, and downloads the models. The two programs of a model take turns in
ExecuTorch's runtime, on one thread. A portable kernel counts with its shortest time over all runs, and
the whole run with its shortest processor time.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

os.environ["EXECUTORCH_BUILDING_WHEEL"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

import torch
import transformers
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.etdump.serialize import deserialize_from_etdump_flatcc
from executorch.exir import to_edge_transform_and_lower
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime
from torch import nn

import passlens

TOKENS = 64
MOST_PORTABLE = 0.5  # of the time in portable kernels before
MOST_TOTAL = 1.0


class Wrapper(nn.Module):
    def __init__(self, model, function):
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs):
        return self.function(self.model, *inputs)


def sentence_embedding(model, ids, mask):
    hidden = model(ids, mask).last_hidden_state
    weights = mask.unsqueeze(-1).expand(hidden.size()).float()
    return nn.functional.normalize((hidden * weights).sum(1) / weights.sum(1).clamp(min=1e-9))


def hidden_states(model, x):
    return model(x).last_hidden_state


def decoded(model, ids):
    return model(ids, use_cache=False).last_hidden_state


def load(name, layers):
    """A language model comes without its head, which would hide the few layers behind one large product."""
    pretrained = transformers.AutoModel.from_pretrained
    ids = torch.randint(1000, (1, TOKENS))
    if name == "minilm":
        model = pretrained("sentence-transformers/all-MiniLM-L6-v2", num_hidden_layers=layers)
        return Wrapper(model, sentence_embedding), (ids, (torch.arange(TOKENS) < 50).long()[None])
    if name == "distilgpt2":
        return Wrapper(pretrained("distilbert/distilgpt2", n_layer=layers), decoded), (ids,)
    if name == "smollm2":
        model = pretrained(
            "HuggingFaceTB/SmolLM2-135M-Instruct", num_hidden_layers=layers, dtype=torch.float32
        )
        return Wrapper(model, decoded), (ids,)
    if name == "vit":
        model = pretrained("google/vit-base-patch16-224", num_hidden_layers=layers, add_pooling_layer=False)
        return Wrapper(model, hidden_states), (torch.randn(1, 3, 224, 224),)
    model = pretrained("openai/whisper-tiny", encoder_layers=layers, decoder_layers=1).encoder
    return Wrapper(model, hidden_states), (torch.randn(1, 80, 3000),)


class Lowered:
    def __init__(self, program, path):
        edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
        calls = [
            node.target.__name__ for node in edge.exported_program().graph.nodes if node.op == "call_function"
        ]
        self.partitions = calls.count("executorch_call_delegate")
        self.cpu_calls = len(calls) - self.partitions - calls.count("getitem")
        self.path, self.whole = path, math.inf
        path.write_bytes(edge.to_executorch().buffer)
        self.program = Runtime.get().load_program(path, enable_etdump=True)
        self.method = self.program.load_method("forward")

    def run(self, inputs):
        started = time.process_time()
        output = self.method.execute(inputs)[0]
        self.whole = min(self.whole, 1000 * (time.process_time() - started))
        return output

    def portable(self):
        """The milliseconds in portable kernels."""
        dump = self.path.with_suffix(".etdp")
        self.program.write_etdump_result_to_file(str(dump), str(self.path.with_suffix(".bin")))
        times = defaultdict(list)
        for run in deserialize_from_etdump_flatcc(dump.read_bytes()).run_data:
            for event in (each.profile_event for each in run.events if each.profile_event):
                if event.name == "OPERATOR_CALL":
                    times[event.instruction_id].append((event.end_time - event.start_time) / 1e6)
        return sum(map(min, times.values()))


def measure(name, layers, runs, folder):
    torch.manual_seed(0)
    model, inputs = load(name, layers)
    program = torch.export.export(model.eval(), inputs)
    both = [
        Lowered(program, folder / "before.pte"),
        Lowered(passlens.run(program, "for-xnnpack"), folder / "after.pte"),
    ]
    want = model(*inputs)
    for _ in range(runs):
        for each in both:
            torch.testing.assert_close(each.run(inputs), want, rtol=0, atol=1e-4 * want.abs().max().item())
    before, after = both
    portable, new_portable, total, new_total = before.portable(), after.portable(), before.whole, after.whole
    print(
        f"| {name} | {before.partitions} → {after.partitions} | {before.cpu_calls} → {after.cpu_calls} "
        f"| {portable:.2f} → {new_portable:.2f} ({new_portable / portable:.1%}) "
        f"| {total:.1f} → {new_total:.1f} ({new_total / total:.0%}) |",
        flush=True,
    )
    return new_portable <= MOST_PORTABLE * portable and new_total <= MOST_TOTAL * total


def main():
    names = ["minilm", "distilgpt2", "smollm2", "vit", "whisper"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="any of: " + ", ".join(names))
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    if unknown := set(options.models) - set(names):
        parser.error(f"there is no model {unknown.pop()}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    portable_lib._unsafe_reset_threadpool(1)
    print("| Model | Partitions | CPU calls | Portable kernels, ms | Whole run, ms |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(name, options.layers, options.runs, Path(folder)) for name in options.models or names]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
