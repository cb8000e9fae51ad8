"""What is wrong with a layer's tensors: a mask, an outlier channel, or a range that does not fit."""

from typing import NamedTuple

import torch
from torch import fx

from passlens._execution import operator_name
from passlens._judge import decibels, relative_noise
from passlens._recording.outputs.verdict import GOOD
from passlens._recording.quantization.layers import Layer, readers
from passlens._recording.quantization.simulation import Simulation

_OUTLIER = 10  # times the median channel
_MORE_BITS = "Give this layer 16 bits, if the backend has them."


class Symptom(NamedTuple):
    weight: float  # how much it explains, to choose among a layer's tensors
    detail: str
    remedy: str
    sqnr: float  # of the tensor, from its own rounding alone, and without its outliers
    is_consequence: bool = False  # it makes up for an outlier in the layer before


def examine(layer: Layer, simulation: Simulation, constants: set[fx.Node]) -> Symptom:
    """The most telling symptom among the layer's tensors, with the SQNR of the worst."""
    found = []
    for tensor in layer.tensors:
        is_read = any(layer.node in reader.users for reader in readers(tensor))
        role = "weight" if tensor in constants else "input" if is_read else "result"
        found.append(_symptom(*simulation.rounding_of(tensor), role, tensor, layer))
    return max(found)._replace(sqnr=min(each.sqnr for each in found))


def _symptom(
    values: torch.Tensor, rounded: torch.Tensor, role: str, tensor: fx.Node, layer: Layer
) -> Symptom:
    def sqnr_below(limit: float) -> float:
        usual = values.abs() < limit
        return decibels(relative_noise(values[usual], rounded[usual]))

    noise = relative_noise(values, rounded)
    if not values.numel():
        return Symptom(0, f"Its {role} is empty.", _MORE_BITS, decibels(noise))
    low, high = values.min().item(), values.max().item()
    text = f"Its {role} ranges from {low:.3g} to {high:.3g}"
    if isinstance(scale := tensor.args[1], float):
        text += f", in steps of {scale:.3g}"
    if low <= -1e4 and low < -100 * high:
        limit = min(-low, torch.finfo(values.dtype).max) / 100
        rest = values.abs().masked_fill(values < -limit, 0).max().item()
        remedy = "If this is a mask, use a value such as -30 in it."
        return Symptom(
            1e6 + rest, f"{text}. The other values are within ±{rest:.3g}.", remedy, sqnr_below(limit)
        )
    if (outlier := _outlier_channel(values, role, tensor, layer)) is not None:
        axis, channel, size, usual = outlier
        if size < usual:
            text += f". Input channel {channel} is {usual / size:.0f} times smaller than the median channel."
            remedy = "Scale that channel up here and down in the layer before."
            return Symptom(usual / size, text, remedy, decibels(noise), is_consequence=True)
        text += f". Channel {channel} is {size / usual:.0f} times larger than the median channel."
        if role == "weight" and axis == 0:  # an outlier in the result would remain, so that weighs more
            remedy = "Give each channel of the weights its own scale, as is_per_channel=True does."
            return Symptom(_OUTLIER, text, remedy, sqnr_below(4 * usual))
        remedy = "Scale that channel down here and up in the next layer, as SmoothQuant does."
        return Symptom(size / usual, text, remedy, sqnr_below(4 * usual))
    if isinstance(scale, float) and len(tensor.args) > 4:
        zero, lowest, highest = (float(str(each)) for each in tensor.args[2:5])
        start, end = (lowest - zero) * scale, (highest - zero) * scale
        if high - low > 2 * (end - start) or 8 * max(high, -low) < end - start:
            text += f", but it is quantized for {start:.3g} to {end:.3g}."
            return Symptom(1 + noise, text, "Calibrate on inputs like the real ones.", decibels(noise))
        if decibels(relative_noise(values, values.clamp(start, end))) < GOOD:
            text += f", but it is cut off outside {start:.3g} to {end:.3g}."
            remedy = "Calibrate on inputs that reach these values, with an observer that keeps the extremes."
            return Symptom(1 + noise, text, remedy, decibels(noise))
    if role == "weight" and (reach := rounded.abs().max().item()) < 0.9 * max(high, -low):
        remedy = "The observer's range lags behind the weight. Calibrate or train for more steps."
        return Symptom(1 + noise, f"{text}, but it is cut off at ±{reach:.3g}.", remedy, decibels(noise))
    return Symptom(min(noise, 1.0), f"{text}.", _MORE_BITS, decibels(noise))


def _outlier_channel(
    values: torch.Tensor, role: str, tensor: fx.Node, layer: Layer
) -> tuple[int, int, float, float] | None:
    """The axis, the channel, its largest value, and that of the median channel."""
    if values.dim() < 2:
        return None
    if role == "weight":
        axes = [1] if "per_channel" in operator_name(tensor) else [0, 1]
    else:
        is_dense = any(name in operator_name(layer.node) for name in ("linear", "mm", "matmul"))
        is_convolution = "conv" in operator_name(layer.node)
        axes = [-1] if is_dense else [1] if is_convolution or values.dim() != 3 else [-1, 1]
    for axis in axes:
        sizes = values.abs().movedim(axis, 0).flatten(1).amax(1)
        if (live := sizes[sizes > 0]).numel() > 1:
            usual = live.median().item()
            if sizes.max() > _OUTLIER * usual:
                return axis, int(sizes.argmax()), sizes.max().item(), usual
            if role == "weight" and axis == 1 and 30 * live.min() < usual:
                return axis, int(sizes.where(sizes > 0, usual).argmin()), live.min().item(), usual
    return None
