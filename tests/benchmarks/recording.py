"""Measures what recording adds to an export. Exits with 1 if that is more than a quarter.

PYTHONPATH=app/python "$(packaging/test-env torch-2.14)" tests/benchmarks/recording.py
"""

import argparse
import gc
import logging
import os
import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

os.environ["EXECUTORCH_BUILDING_WHEEL"] = "1"

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge, to_edge_transform_and_lower
from torch import nn

import passlens

LIMIT = 1.25


def transformer():
    layers = (nn.TransformerEncoderLayer(64, 4, 128, batch_first=True) for _ in range(2))
    return nn.Sequential(*layers).eval(), (torch.rand(1, 16, 64),)


def convolutional():
    blocks = ((nn.Conv2d(16, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU()) for _ in range(6))
    return nn.Sequential(*(layer for block in blocks for layer in block)).eval(), (torch.rand(1, 16, 32, 32),)


def portable(model, inputs):
    to_edge(torch.export.export(model, inputs)).to_executorch()


def xnnpack(model, inputs):
    program = torch.export.export(model, inputs)
    to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()


def seconds(pipeline, example, scope):
    """Processor time, which other programs on the machine disturb less than the clock's."""
    gc.collect()
    start = time.process_time()
    with scope:
        pipeline(*example)
    return time.process_time() - start


def measure(pipeline, build, path, rounds):
    example = build()
    pipeline(*example)  # fills the caches of the libraries
    plain, recorded = [], []
    for _ in range(rounds):
        plain.append(seconds(pipeline, example, nullcontext()))
        recorded.append(seconds(pipeline, example, passlens.record(path)))
    stages, size = path.read_text().count('\n{"stage"'), path.stat().st_size
    checked = seconds(pipeline, example, passlens.record(path, accuracy=True))
    base = statistics.median(plain)
    ratio = statistics.median(recorded) / base
    print(
        f"{build.__name__}, {pipeline.__name__}: {base:.2f} s, recorded x{ratio:.2f}, "
        f"with accuracy x{checked / base:.2f} ({stages} stages, {size / 1000:.0f} kB)",
        flush=True,
    )
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    logging.getLogger().setLevel(logging.ERROR)
    logging.getLogger("passlens").setLevel(logging.WARNING)
    cases = [(portable, transformer), (xnnpack, transformer), (xnnpack, convolutional)]
    with tempfile.TemporaryDirectory() as folder:
        ratios = [measure(*case, Path(folder) / "run.passlens", rounds) for case in cases]
    return 0 if max(ratios) <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
