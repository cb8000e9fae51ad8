"""Measures what each layer costs the outputs, and names the few that stand out.

Two ruined layers hide each other: the outputs do not recover when only one of them stays in float. So where
the outputs are poor, each layer is first tried as the only quantized one, which finds the culprits. A layer's
gain is then measured with the other culprits in float.
"""

import statistics
from typing import Any

import torch
from torch import fx

from passlens._execution import operator_name
from passlens._recording.findings import Finding, finding, source_of
from passlens._recording.quantization.layers import Layer, constant_nodes, find_layers, readers
from passlens._recording.quantization.simulation import Simulation, decibels, noise_between

_GOOD, _POOR, _RUINED = 25, 20, 10  # dB of the outputs
_MOST_LAYERS = 200
_MOST_CULPRITS = 3


def rank(module: fx.GraphModule, inputs: list[Any]) -> dict[str, Any]:
    """The stage keys `quantization` and `findings`, or nothing if no tensor is quantized."""
    layers = find_layers(module.graph)
    if not layers:
        return {}
    everything = {tensor for layer in layers for tensor in layer.tensors}
    simulation = Simulation(module, inputs, everything)
    own = {layer: _own_sqnr(layer, simulation) for layer in layers}
    tried = sorted(layers, key=own.__getitem__)[:_MOST_LAYERS]

    def sqnr_without(floats: set[Layer]) -> float:
        return decibels(simulation.noise(everything - {tensor for each in floats for tensor in each.tensors}))

    sqnr = sqnr_without(set())
    culprits = _culprits([layer for layer in layers if layer in tried], simulation) if sqnr < _GOOD else []
    cured = sqnr_without(set(culprits))
    if sqnr >= _RUINED and cured - sqnr < (6 if sqnr < _POOR else 10):
        culprits, cured = [], sqnr
    gains = {layer: sqnr_without({*culprits, layer}) - sqnr_without({*culprits} - {layer}) for layer in tried}
    ranked = culprits + sorted(
        (each for each in tried if each not in culprits), key=lambda each: -gains[each]
    )
    constants = constant_nodes(module.graph)
    details = {layer: _describe(layer, simulation, constants) for layer in ranked}
    rows = [
        {
            "node": each.node.name,
            "gain": round(gains[each], 2),
            "sqnr": round(own[each], 2),
            "detail": details[each][0],
        }
        for each in ranked
    ]
    findings = [_blame(layer, *details[layer], sqnr, cured, len(culprits) - 1) for layer in culprits]
    if not culprits and sqnr < _POOR:
        message = (
            f"Quantization leaves the outputs with an SQNR of {sqnr:.0f} dB, and no single layer stands out."
        )
        remedy = (
            "Calibrate on more real inputs, use 16-bit or dynamic activations, or train with quantization."
        )
        severity = "warning" if sqnr < _RUINED else "note"
        findings = [finding("quantization-loss", severity, message, remedy)]
    return {"quantization": {"sqnr": round(sqnr, 2), "layers": rows}, "findings": findings or None}


def _culprits(layers: list[Layer], simulation: Simulation) -> list[Layer]:
    """The worst first. Each does far more harm alone than the usual layer, and about as much as the worst."""
    alone = {layer: decibels(simulation.noise(layer.tensors)) for layer in layers}
    ranked = sorted(layers, key=lambda layer: round(alone[layer]))
    usual = statistics.median([alone[layer] for layer in ranked[min(_MOST_CULPRITS, len(ranked) - 1) :]])
    limit = min(usual - 10 if len(layers) > 1 else _POOR, max(alone[ranked[0]] + 10, _POOR), _GOOD)
    return [layer for layer in ranked[:_MOST_CULPRITS] if alone[layer] <= limit]


def _own_sqnr(layer: Layer, simulation: Simulation) -> float:
    """Of the worst of the layer's tensors, from its own rounding alone."""
    return min(decibels(_rounding(tensor, simulation)[0]) for tensor in layer.tensors)


def _rounding(tensor: fx.Node, simulation: Simulation) -> tuple[float, torch.Tensor]:
    """The noise, and the tensor in float."""
    exact = simulation.exact[tensor.all_input_nodes[0]]
    before, after = (simulation.quantized[node] for node in (tensor.all_input_nodes[0], readers(tensor)[0]))
    return noise_between(before, after), exact


def _describe(layer: Layer, simulation: Simulation, constants: set[fx.Node]) -> tuple[str, str]:
    """A sentence on the layer's most telling tensor, and the remedy that follows from it."""
    facts = []
    for tensor in layer.tensors:
        noise, values = _rounding(tensor, simulation)
        is_read = any(layer.node in reader.users for reader in readers(tensor))
        role = "weight" if tensor in constants else "input" if is_read else "result"
        facts.append(_facts(values.detach().float(), role, tensor, layer, noise))
    return max(facts)[1:]


def _facts(
    values: torch.Tensor, role: str, tensor: fx.Node, layer: Layer, noise: float
) -> tuple[float, str, str]:
    """Starts with a score of how much the rest explains."""
    keep = "Leave this layer out of the quantizer's configuration, or give it 16 bits."
    if not values.numel():
        return 0.0, f"Its {role} is empty.", keep
    low, high = values.min().item(), values.max().item()
    text = f"Its {role} ranges from {low:.3g} to {high:.3g}"
    if isinstance(scale := tensor.args[1], float):
        text += f", in steps of {scale:.3g}"
    sizes = values.abs().flatten()
    small = sizes[(sizes > 0) & (sizes < sizes.max() / 1e3)]
    if low <= -1e4 and low < -1e3 * high:
        rest = f" The other values stay below {small.max().item():.3g}." if small.numel() else ""
        remedy = "If this is a mask, use a value such as -30 in it. Or leave this layer in float."
        return 1e6 + small.numel(), f"{text}.{rest}", remedy
    if (outlier := _outlier_channel(values, role, tensor, layer)) is not None:
        channel, ratio = outlier
        if ratio < 1:
            remedy = (
                f"This often makes up for a large channel in the layer before. Even the two out. Or: {keep}"
            )
            return (
                1 / ratio,
                f"{text}. Input channel {channel} is {1 / ratio:.0f} times smaller than usual.",
                remedy,
            )
        remedy = f"Scale that channel down here and up in the next layer, as SmoothQuant does. Or: {keep}"
        return ratio, f"{text}. Channel {channel} is {ratio:.0f} times larger than usual.", remedy
    if isinstance(scale, float) and len(tensor.args) > 4:
        zero, lowest, highest = (float(str(each)) for each in tensor.args[2:5])
        covered = ((lowest - zero) * scale, (highest - zero) * scale)
        calibrated = f"{text}, but it is quantized for {covered[0]:.3g} to {covered[1]:.3g}."
        if high - low > 2 * (covered[1] - covered[0]) or 8 * max(high, -low) < covered[1] - covered[0]:
            return 1 + noise, calibrated, f"Calibrate on inputs like the real ones. Or: {keep}"
    return min(noise, 1.0), f"{text}.", keep


def _outlier_channel(
    values: torch.Tensor, role: str, tensor: fx.Node, layer: Layer
) -> tuple[int, float] | None:
    """The channel, and its size relative to the median channel."""
    if values.dim() < 2:
        return None
    if role == "weight":
        axes = [1] if "per_channel" in operator_name(tensor) else [0, 1]
    else:
        is_dense = any(name in operator_name(layer.node) for name in ("linear", "mm", "matmul"))
        axes = [-1] if is_dense else [1] if values.dim() != 3 else [1, -1]
    for axis in axes:
        sizes = values.abs().movedim(axis, 0).flatten(1).amax(1)
        if (live := sizes[sizes > 0]).numel() > 1:
            usual = live.median().item()
            if sizes.max() > 10 * usual:
                return int(sizes.argmax()), sizes.max().item() / usual
            if role == "weight" and axis == 1 and 30 * live.min() < usual:
                return int(sizes.where(sizes > 0, usual).argmin()), live.min().item() / usual
    return None


def _blame(layer: Layer, detail: str, remedy: str, sqnr: float, cured: float, others: int) -> Finding:
    which = ("this layer", "this layer and one other", "this layer and two others")[others]
    outcome = "they are exact" if cured > 100 else f"they reach {cured:.0f} dB"
    message = (
        f"Quantizing {operator_name(layer.node)} here spoils the outputs, whose SQNR is {sqnr:.0f} dB. With "
        f"{which} in float, {outcome}. {detail}"
    )
    return finding(
        "quantization-loss", "warning", message, remedy, node=layer.node.name, source=source_of(layer.node)
    )
