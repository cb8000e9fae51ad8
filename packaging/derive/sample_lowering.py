"""Writes lowering.passlens: a small convolutional network, quantized by PT2E and lowered to XNNPACK.

EXECUTORCH_BUILDING_WHEEL=1 PYTHONPATH=app/python python packaging/derive/sample_lowering.py
"""

import os
import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

import passlens


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU())
        self.block = nn.Conv2d(8, 8, 3, padding=1)
        self.norm = nn.LayerNorm(8)  # XNNPACK has none, so the graph splits into partitions
        self.head = nn.Linear(8, 4)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.stem(image)
        features = features + self.block(features)
        return self.head(self.norm(features.mean((2, 3))))


def main() -> None:
    torch.manual_seed(0)
    model, inputs = Classifier().eval(), (torch.randn(1, 3, 16, 16),)
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=True))
    path = Path(__file__).parents[2] / "resources/samples/lowering.passlens"
    with passlens.record(path, accuracy=True):
        prepared = prepare_pt2e(torch.export.export(model, inputs).module(), quantizer)
        prepared(*inputs)
        program = torch.export.export(convert_pt2e(prepared), inputs)
        to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()

    # Stack traces hold absolute paths.
    text = path.read_text()
    for root in sorted(map(os.path.abspath, sys.path), key=len, reverse=True):
        text = text.replace(root + os.sep, "")
    path.write_text(text)


if __name__ == "__main__":
    main()
