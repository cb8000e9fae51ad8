"""Buffers that the model writes.

By default ExecuTorch stores no first value, and gives each method a copy.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import fx, nn
from torch.export import ExportedProgram

from passlens._cures import cure
from passlens._execution import input_specs, operator_name, readers_of, weights_of
from passlens._recording.findings import Finding, finding
from passlens._recording.model.user_model import UserModel


def lost_starts(emitted: ExportedProgram) -> dict[str, fx.Node]:
    """The buffers that are read and whose first value is not zero, by their path in the model."""
    written, weights = set(emitted.graph_signature.buffers_to_mutate.values()), weights_of(emitted)
    return {
        path: node
        for node, spec in input_specs(emitted).items()
        if (path := spec.target or "") in written and not node.meta.get("et_init_buffer") and _readers(node)
        if isinstance(start := weights.get(path), torch.Tensor) and not start.is_meta and start.any()
    }


def empty_buffers(module: nn.Module) -> set[str]:
    plain = ((path, each) for path, each in module.named_buffers() if type(each) is torch.Tensor)
    return {path for path, each in plain if not each.is_meta and not each.any()}


def buffer_findings(
    emitted: ExportedProgram, model: UserModel, origin_of: Callable[[fx.Node], str | None]
) -> list[Finding]:
    found = []
    for path, node in lost_starts(emitted).items():
        if path in model.empty_buffers:  # it holds only what the calibration has left
            continue
        if path.endswith("num_batches_tracked"):  # QAT may leave a norm's counter, which no output reads
            continue
        message = (
            f"The program does not store the first value of the buffer {path}, because the model writes to "
            "it. In PyTorch that value is not zero. On a device the buffer starts with whatever is in "
            "memory."
        )
        chosen = cure("initialize-buffers", buffers=[path]).as_json()
        found.append(
            finding(
                "buffer-start",
                "warning",
                message,
                cure=chosen,
                origin=origin_of(node),
                trace=model.uses.get(path),
            )
        )
    return found


def unshared_buffers(
    built: Any,
    method: str,
    config: Any,
    models: dict[str, UserModel],
    origin_of: Callable[[fx.Node], str | None],
) -> list[Finding]:
    """The buffers that `method` writes and another method uses."""
    planning = getattr(config, "memory_planning_pass", None)
    planning = planning.get(method) if isinstance(planning, dict) else planning
    if getattr(planning, "share_mutable_buffers", False) or not getattr(
        planning, "alloc_mutable_buffers", True
    ):
        return []
    addresses = {name: model.buffers for name, model in models.items()}
    written = {
        name: set(built.exported_program(name).graph_signature.buffers_to_mutate.values())
        for name in addresses
    }
    for node, spec in input_specs(built.exported_program(method)).items():
        path, address = spec.target or "", addresses[method].get(spec.target or "")
        if path not in written[method] or not address:
            continue
        users = [(name, own) for name, known in addresses.items() for own in known if known[own] == address]
        others = [(name, own) for name, own in users if name != method]
        if (
            others and next(name for name, own in users if own in written[name]) == method
        ):  # so it is said once
            message = (
                f"The methods {method} and {others[0][0]} share the buffer {path} in PyTorch, but each has "
                "its own copy in the program. What one writes, the other never sees."
            )
            is_alike = all(own == path and own in written[name] for name, own in others)
            remedy = (
                None if is_alike else "Give the buffer the same name in each method, and write to it in each."
            )
            chosen = cure("share-buffers").as_json()
            return [
                finding(
                    "unshared-buffer",
                    "warning",
                    message,
                    remedy,
                    cure=chosen,
                    origin=origin_of(node),
                    trace=models[method].uses.get(path),
                )
            ]
    return []


def _readers(buffer: fx.Node) -> list[fx.Node]:
    """Leaves out the copies that only overwrite it."""
    copies = ("aten.copy_.", "aten.copy.")
    overwrites = [
        u for u in readers_of(buffer) if operator_name(u).startswith(copies) and buffer not in u.args[1:]
    ]
    return [user for user in readers_of(buffer) if user not in overwrites]
