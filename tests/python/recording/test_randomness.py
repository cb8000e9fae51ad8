"""A graph that draws random numbers is not compared, so no other graph may be taken for one."""

import pytest
import torch
from executorch.exir import EdgeCompileConfig, to_edge
from torch import nn

from passlens._execution import is_random


@pytest.mark.parametrize("is_training", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        nn.Dropout,
        lambda: nn.LSTM(4, 4, 2, dropout=0.5),
        lambda: nn.TransformerEncoderLayer(4, 1, 4, batch_first=True),
    ],
)
def test_layers_draw_numbers_only_in_training(make, is_training):
    assert is_random(torch.export.export(make().train(is_training), (torch.ones(1, 2, 4),))) == is_training


def test_an_edge_program_draws_numbers_too():
    program = torch.export.export(nn.Dropout(), (torch.ones(4),))
    edge = to_edge(program, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    assert is_random(edge.exported_program())
