"""Compares `fix` with the plain script and an expert on pretrained models. Exits with 1 if it misses an aim.

PYTHONPATH=app/python "$(packaging/test-env torch-2.15)" tests/benchmarks/fixing.py [MODEL...]

It needs transformers, timm, pillow and passlens-cli, and downloads the models. The cost of a command is the
processor time of all its processes, and the peak of their summed proportional memory. The two programs take
turns on one thread, and each counts with its shortest processor time. Accuracy is measured on inputs that
`fix` never sees.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

os.environ |= {"EXECUTORCH_BUILDING_WHEEL": "1", "OMP_NUM_THREADS": "1"}

# XNNPACK picks slow kernels unless the runtime is loaded before any library of kernels.
from executorch.extension.pybindings import portable_lib

# isort: split
import executorch.kernels.quantized  # noqa: F401
import torch
from executorch import exir
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from torch import nn
from torchao import quantization
from torchao.quantization.pt2e import quantize_pt2e

GIVEN = 16  # of the samples
MOST = {"size": 1.1, "time": 1.15, "seconds": 10, "memory": 3}


class Logits(nn.Module):
    def __init__(self, model, **options):
        super().__init__()
        self.model, self.options = model, options
        self.eval()

    def forward(self, ids, mask):
        return self.model(ids, attention_mask=mask, **self.options).logits


def reviews(name, length):
    from transformers import AutoTokenizer

    things = ("My old bicycle", "The soup", "Their second album", "This tutorial", "The night train")
    opinions = ("never lets me down", "is a waste of money", "could be worse", "bored us all", "is superb")
    opinions += ("took some getting used to", "deserves more attention")
    texts = [f"{thing} {opinion}." for thing, opinion in itertools.product(things, opinions)]
    texts = [texts[each] for each in torch.randperm(len(texts))]
    tokenizer = AutoTokenizer.from_pretrained(name)
    if tokenizer.pad_token is None:
        texts = [" ".join(texts[start:] + texts[:start]) for start in range(len(texts))]
    options = {"padding": tokenizer.pad_token is not None and "max_length", "truncation": True}
    encoded = (tokenizer(each, max_length=length, return_tensors="pt", **options) for each in texts)
    return [(each.input_ids, each.attention_mask) for each in encoded]


def distilbert():
    from transformers import AutoModelForSequenceClassification

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    return Logits(AutoModelForSequenceClassification.from_pretrained(name)), reviews(name, 32)


def distilgpt2():
    from transformers import AutoModelForCausalLM

    name = "distilbert/distilgpt2"
    model = AutoModelForCausalLM.from_pretrained(name, n_layer=2)
    return Logits(model, use_cache=False, logits_to_keep=1), reviews(name, 64)


def resnet18():
    import timm

    def picture():
        grids = (torch.randn(1, 3, 2**level, 2**level) for level in range(1, 7))
        return sum(nn.functional.interpolate(each, 160, mode="bicubic") for each in grids) / 3

    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), [(picture(),) for _ in range(32)]


def in_float(model, samples, **options):
    program = torch.export.export(model, samples[0])
    edge = exir.to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    return edge.to_executorch(exir.ExecutorchBackendConfig(**options))


def in_static_int8(model, samples):
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True))
    module = quantize_pt2e.prepare_pt2e(torch.export.export(model, samples[0]).module(), quantizer)
    with torch.no_grad():
        for each in samples:
            module(*each)
    return in_float(quantize_pt2e.convert_pt2e(module), samples)


def in_dynamic_int8(model, samples):
    """With GPT-2's layers replaced by PyTorch's, plain attention for BERT, and fused int8 tables."""
    if model.model.config.model_type == "distilbert":
        model.model.set_attn_implementation("eager")
    rows = quantization.PerAxis(0)
    for name, part in list(model.named_modules()):
        if type(part).__name__ == "NewGELUActivation":
            model.set_submodule(name, nn.GELU(approximate="tanh"))
        elif type(part).__name__ == "Conv1D":
            model.set_submodule(name, nn.Linear(part.nx, part.nf))
            model.get_submodule(name).load_state_dict({"weight": part.weight.T, "bias": part.bias})
        elif isinstance(part, nn.Embedding):
            part.padding_idx = None
            quantization.quantize_(part, quantization.IntxWeightOnlyConfig(granularity=rows), lambda *_: True)
    quantization.quantize_(model, quantization.Int8DynamicActivationIntxWeightConfig(weight_granularity=rows))
    return in_float(model, samples, do_quant_fusion_and_const_prop=True)


# The model, the plain script, the expert's script, and --min-sqnr.
CASES = {
    "distilbert": (distilbert, in_static_int8, in_dynamic_int8, 31),
    "distilgpt2": (distilgpt2, in_float, in_dynamic_int8, 31),
    "resnet18": (resnet18, in_float, in_static_int8, 29),
}


def loaded(name):
    torch.manual_seed(0)
    return CASES[name][0]()


def memory_of(process):
    """With all that it has started."""
    total = 0
    with suppress(OSError, IndexError):
        total = 1024 * int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(map(memory_of, children.read_text().split()))
    return total


def cost_of(*arguments):
    """Processor seconds and peak bytes."""
    process, peak = subprocess.Popen([sys.executable, "-W", "ignore", *arguments]), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, memory_of(process.pid))
        time.sleep(0.5)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} exits with {process.returncode}")
    return ended[2].ru_utime + ended[2].ru_stime, peak


def compare(name, folder):
    model, samples = loaded(name)
    torch.save(samples[:GIVEN], folder / "samples.pt")
    with torch.no_grad():
        want = torch.cat([model(*each) for each in samples[GIVEN:]])
    CASES[name][2](model, samples[:GIVEN]).save(str(folder / "expert.pte"))
    del model

    script = [__file__, "--plain", name]
    options = ["-o", folder / "fixed.pte", "--samples", folder / "samples.pt", "--min-sqnr", CASES[name][3]]
    plain, fixing = cost_of(*script), cost_of("-m", "passlens", "fix", *map(str, options), *script)

    portable_lib._unsafe_reset_threadpool(1)
    files = [folder / "fixed.pte", folder / "expert.pte"]
    programs, times = [portable_lib._load_for_executorch(str(each)) for each in files], [[], []]
    got = [torch.cat([each.forward(inputs)[0].clone() for inputs in samples[GIVEN:]]) for each in programs]
    ours, theirs = (float(20 * (want.norm() / (want - each).norm()).log10()) for each in got)
    for _, side in itertools.product(range(30), (0, 1)):
        started = time.process_time()
        programs[side].forward(samples[0])
        times[side].append(time.process_time() - started)
    ratios = {
        "size": files[0].stat().st_size / files[1].stat().st_size,
        "time": min(times[0]) / min(times[1]),
    }
    ratios |= {"seconds": fixing[0] / plain[0], "memory": fixing[1] / plain[1]}
    print(
        f"{name}: {ours:.1f} dB (expert {theirs:.1f}), {ratios['size']:.2f} times the expert's size, "
        f"{ratios['time']:.2f} times the time. fix takes {ratios['seconds']:.1f} times the script's "
        f"{plain[0]:.0f} s, and {ratios['memory']:.1f} times its {plain[1] / 2**30:.1f} GiB.",
        flush=True,
    )
    return ours >= CASES[name][3] - 3 and all(ratios[key] <= most for key, most in MOST.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(CASES))
    parser.add_argument("--plain", choices=CASES, help="be the plain script of this model")
    options = parser.parse_args()
    if options.plain:
        model, samples = loaded(options.plain)
        with tempfile.TemporaryFile() as file:
            CASES[options.plain][1](model, samples[:GIVEN]).write_to_file(file)
        return 0
    results = []
    for name in options.models or CASES:
        with tempfile.TemporaryDirectory() as folder:
            results.append(compare(name, Path(folder)))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
