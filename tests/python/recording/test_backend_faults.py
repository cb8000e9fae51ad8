"""XNNPACK applies only the second of two clamps, and its rsqrt(0) is NaN."""

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn

from passlens._cures import Cure


class TwoFaults(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(8, 8)

    def forward(self, x):
        clamped = nn.functional.hardtanh(self.linear(x), -0.3, 0.3).relu()
        return clamped + x.abs().rsqrt().clamp(max=5.0)


def test_following_each_cure_ends_two_faults_and_leaves_the_layer_delegated(examine):
    model, x, cures = TwoFaults(), torch.randn(2, 8) * torch.tensor([[0.0], [3.0]]), []

    def script():
        partitioners = [XnnpackPartitioner()]
        for each in cures:
            exec(Cure(each["kind"], each["arguments"]).code, {"partitioners": partitioners})
        program = torch.export.export(model, (x,))
        to_edge_transform_and_lower(program, partitioner=partitioners).to_executorch()

    for words in ("still differ", "computes the graph's values"):
        [found] = examine(script, accuracy=False).findings()
        assert words in found["cure"]["tried"]["note"]
        cures.append(found["cure"])
    operators = {name for each in cures for name in each["arguments"]["operators"]}
    assert operators == {"aten.relu.default", "aten.rsqrt.default"}
