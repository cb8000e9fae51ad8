"""Copies of a model that share its weights, and the float layers that `quantize_` has replaced."""

import copy
import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import nn

from passlens._execution import is_large
from passlens._recording import traces


def copy_of(model: nn.Module, substitutes: Mapping[nn.Module, nn.Module] | None = None) -> nn.Module:
    """Shares all memory with `model`. So it follows training, but not `half()` or a replaced layer."""
    return _copy(model, substitutes or {}, lambda tensor: tensor.detach())


def runnable_copy_of(model: nn.Module, substitutes: Mapping[nn.Module, nn.Module] | None = None) -> nn.Module:
    """Shares only the large parameters, so that running it changes nothing in `model`."""
    rescales = any(getattr(part, "max_norm", None) for part in model.modules())  # such a table is written

    def private(tensor: torch.Tensor) -> torch.Tensor:
        is_shared = isinstance(tensor, nn.Parameter) and is_large(tensor) and not rescales
        return tensor.detach() if is_shared else tensor.detach().clone()

    return _copy(model, substitutes or {}, private)


def _copy(
    model: nn.Module,
    substitutes: Mapping[nn.Module, nn.Module],
    twin: Callable[[torch.Tensor], torch.Tensor],
) -> nn.Module:
    memo: dict[int, Any] = {}
    for part in model.modules():
        if part in substitutes:
            memo[id(part)] = _copy(substitutes[part], {}, twin)
    if id(model) not in memo:
        for tensor in _tensors(model):
            if id(tensor) not in memo:
                new, is_parameter = twin(tensor), isinstance(tensor, nn.Parameter)
                memo[id(tensor)] = nn.Parameter(new, tensor.requires_grad) if is_parameter else new
    return copy.deepcopy(model, memo)


def _tensors(model: nn.Module) -> Iterator[torch.Tensor]:
    for part in model.modules():
        values = (*part._parameters.values(), *part._buffers.values(), *vars(part).values())
        yield from (value for value in values if isinstance(value, torch.Tensor))


class FloatLayers:
    """Remembers, for each layer that `quantize_` has changed or made, the layer as it was before."""

    def __init__(self, most_bytes: float = math.inf) -> None:
        """A larger model is not remembered, so that its float weights can be freed."""
        self._most_bytes = most_bytes
        self._before: WeakKeyDictionary[nn.Module, nn.Module] = WeakKeyDictionary()
        self.calls: WeakKeyDictionary[nn.Module, str] = WeakKeyDictionary()  # their traces, by model

    def watch(self, model: nn.Module) -> Callable[[], None]:
        """Call this before `quantize_`, and its result afterwards."""
        if sum(each.numel() * each.element_size() for each in model.parameters()) > self._most_bytes:
            return lambda: None
        old = {name: (part, _shallow(part)) for name, part in model.named_modules()}

        def finish() -> None:
            self.calls[model] = traces.spelled(traces.live_frames())
            for name, part in model.named_modules():
                if name in old:
                    was, kept = old[name]
                    replaced = (
                        part._parameters.get(key) is not value for key, value in kept._parameters.items()
                    )
                    if part is not was or any(replaced):
                        self._before[part] = self._before.get(was, kept)

        return finish

    def within(self, model: nn.Module) -> dict[nn.Module, nn.Module]:
        """In the dtype that the model has been given since."""
        found = {part: self._before[part] for part in model.modules() if part in self._before}
        for part, before in found.items():
            for key, old in before._parameters.items():
                new = part._parameters.get(key)
                if old is not None and new is not None and new.is_floating_point() and new.dtype != old.dtype:
                    before._parameters[key] = nn.Parameter(old.detach().to(new.dtype), old.requires_grad)
        return found


def _shallow(module: nn.Module) -> nn.Module:
    twin = object.__new__(type(module))
    vars(twin).update({key: copy.copy(v) if isinstance(v, dict) else v for key, v in vars(module).items()})
    return twin


def weight_bits(layer: nn.Module) -> int:
    """Of a layer that `quantize_` has changed. 8 where torchao does not say."""
    weight = getattr(layer, "weight", None)
    match = re.search(r"[Ii]nt(\d)", f"{getattr(weight, 'target_dtype', '')} {type(weight).__name__}")
    return int(match[1]) if match else 8
