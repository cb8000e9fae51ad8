"""Random weights for a model that is private."""

from typing import Any

import torch
from torch.export import ExportedProgram

from passlens._execution import weights_of


def random_weights_for(program: ExportedProgram) -> dict[str, Any]:
    """Each keeps its range and spread, so that a variance or a scale stays positive.

    Booleans and integers wider than a byte stay as they are, because they are masks, indices and sizes.
    """
    generator = torch.Generator().manual_seed(0)
    return {
        name: _like(weight, generator)
        for name, weight in weights_of(program).items()
        if isinstance(weight, torch.Tensor) and weight.numel()
        if weight.is_floating_point() or weight.is_complex() or weight.dtype in (torch.int8, torch.uint8)
    }


def _like(weight: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    if weight.is_complex():
        new = torch.view_as_complex(_like(torch.view_as_real(weight.detach()), generator))
    else:
        old = weight.detach().to("cpu", torch.float64)
        finite = old.nan_to_num(0, 0, 0)
        spread = finite.std(correction=0)
        new = torch.randn(old.shape, generator=generator) * spread + finite.mean()
        new = new.clamp(finite.min(), finite.max())
        if weight.is_floating_point():  # or the range would give away a single value, and the extremes
            new = new * (0.5 + 0.5 * torch.rand(old.shape, generator=generator))
        new = torch.empty_like(weight, requires_grad=False).copy_(new.where(old.isfinite(), old))
    return torch.nn.Parameter(new, weight.requires_grad) if isinstance(weight, torch.nn.Parameter) else new
