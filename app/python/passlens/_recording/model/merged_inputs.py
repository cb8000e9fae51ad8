"""An export takes two inputs for one if the example gives both the same tensor."""

from contextlib import suppress

import torch
from torch import nn
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from passlens._execution import cloned, user_inputs
from passlens._recording import traces
from passlens._recording.findings import Finding, finding
from passlens._recording.model.copies import runnable_copy_of


def merged_inputs(model: nn.Module, program: ExportedProgram) -> list[Finding]:
    """An input that the model itself never reads is no fault, so an export with copies has to confirm it."""
    example, inputs = pytree.tree_leaves(program.example_inputs), user_inputs(program)
    if len(example) != len(inputs):
        return []
    read = {id(value): node for node, value in zip(inputs, example, strict=True) if node.users}
    unread = [
        number
        for number, value in enumerate(example)
        if isinstance(value, torch.Tensor) and not inputs[number].users and id(value) in read
    ]
    if not unread:
        return []
    with suppress(Exception):  # whatever the model raises, or that it reads none of them
        again = user_inputs(torch.export.export(runnable_copy_of(model), *cloned(program.example_inputs)))
        number = next(each for each in unread if again[each].users)
        lost, kept = inputs[number].name, read[id(example[number])].name
        message = (
            f"The example gives the same tensor for the inputs {lost} and {kept}, so the export took them "
            f"for one. The program reads {kept} in place of {lost}."
        )
        remedy = "Give each input a tensor of its own in the example, such as x.clone()."
        trace = traces.spelled(traces.live_frames())
        return [finding("output-loss", "warning", message, remedy, node=lost, trace=trace)]
    return []
