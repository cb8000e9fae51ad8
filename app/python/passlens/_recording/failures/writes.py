"""Writes that fail a lowering whose error names no node, such as one to memory that two tensors share."""

from collections import Counter
from typing import NamedTuple

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind

from passlens._execution import as_it_is, cloned, input_specs, weights_of, written_by


class SharedWrite(NamedTuple):
    writer: fx.Node
    paths: list[str]  # of the tensors that share the memory
    apart: ExportedProgram  # in which each has its own
    is_constant: bool  # whether the export took the written tensor for a constant


def first_write(program: ExportedProgram) -> fx.Node | None:
    """To a buffer or an input."""
    return next(
        (writer for node, writer in written_by(program.graph).items() if node.op == "placeholder"), None
    )


def shared_write(program: ExportedProgram) -> SharedWrite | None:
    addresses = {
        path: value.untyped_storage().data_ptr()
        for path, value in weights_of(program).items()
        if type(value) is torch.Tensor and value.layout == torch.strided and value.numel()
    }
    specs, counts = input_specs(program), Counter(addresses.values())
    shared = [path for path in addresses if counts[addresses[path]] > 1]
    for node, writer in written_by(program.graph).items():
        address = addresses.get(specs[node].target or "") if node in specs else None
        if len(paths := [path for path in addresses if addresses[path] == address]) > 1:
            apart = as_it_is(program)
            for store in (apart.state_dict, apart.constants):
                store.update({path: cloned(store[path]) for path in shared if path in store})
            return SharedWrite(writer, paths, apart, specs[node].kind == InputKind.CONSTANT_TENSOR)
    return None
