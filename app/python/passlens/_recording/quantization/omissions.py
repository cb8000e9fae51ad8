"""What a script leaves out of its quantization without an error: the calibration, or most of the layers."""

import math
from collections.abc import Collection
from typing import Any

import torch
from torch import fx, nn
from torch.export import ExportedProgram

from passlens._execution import module_of, operator_name
from passlens._recording import traces
from passlens._recording.findings import Finding, counted, finding
from passlens._recording.model.sites import blame_layer
from passlens._recording.model.user_model import UserModel

_LEAST_BYTES, _LEAST_SHARE = 1 << 20, 0.8  # of the weights that stay in float


def is_observer(module: Any) -> bool:
    return isinstance(module, nn.Module) and hasattr(module, "calculate_qparams")


def has_quantization(graph: fx.Graph) -> bool:
    """Whether it has observers, or calls that quantize or dequantize."""
    parts = graph.owning_module.children() if graph.owning_module else ()
    return any(map(is_observer, parts)) or any("quantize" in operator_name(node) for node in graph.nodes)


def unused_conversion(quantized: UserModel, in_float: UserModel) -> Finding | None:
    """Takes two tracks of one model, once the script has ended."""
    if not quantized.was_converted or quantized.is_reexported or in_float.quantizer or not in_float.was_built:
        return None
    message = (
        "The result of convert_pt2e is never exported. The script builds the export from before the "
        "quantization, so the whole model stays in float."
    )
    remedy = "Export the result of convert_pt2e with torch.export.export, and lower that program."
    return finding("float-weights", "warning", message, remedy, trace=quantized.conversion)


def before_conversion(module: nn.Module, quantizer: str, *, was_trained: bool) -> Finding | None:
    """Takes what `convert_pt2e` is given. The finding is on the line of that call."""
    observers, trace = list(filter(is_observer, module.modules())), traces.spelled(traces.live_frames())
    if quantizer and not observers:
        message = f"{quantizer} chose no operator to quantize, so the whole model stays in float."
        remedy = "Give the quantizer a config, as set_global does, and check its filters."
        return finding("float-weights", "warning", message, remedy, trace=trace)
    lowest = [low for each in observers if isinstance(low := getattr(each, "min_val", None), torch.Tensor)]
    if lowest and not was_trained and all(bool((each == math.inf).all()) for each in lowest):
        message = (
            "The prepared model was never calibrated, so convert_pt2e gives every tensor a scale of 1. "
            "That rounds weights and activations to whole numbers."
        )
        remedy = (
            "Calibrate before this line: call the result of prepare_pt2e on real inputs. Dynamic "
            "quantization needs one call too, for its weights."
        )
        return finding("quantization-loss", "warning", message, remedy, trace=trace)
    return None


def nothing_changed(model: nn.Module, trace: str) -> Finding:
    """`trace` is that of the call of `quantize_`."""
    message = "quantize_ changed no layer, so the whole model stays in float."
    remedy = "Without a filter_fn, quantize_ takes only nn.Linear layers. Quantize convolutions with PT2E."
    weights = {name.rpartition(".")[0]: each for name, each in model.named_parameters() if each.dim() > 1}
    if path := max(weights, key=lambda each: weights[each].numel(), default=""):
        trace, sentence = blame_layer(model, path, trace)
        message += f" The largest layer is {path}, of the class {type(model.get_submodule(path)).__name__}."
        message += sentence
    return finding("float-weights", "warning", message, remedy, trace=trace)


def skipped_layers(
    model: nn.Module, quantized: Collection[nn.Module], program: ExportedProgram
) -> list[Finding]:
    """The linear layers that `quantize_` has passed over, if they hold most weights of such layers.

    One layer alone is taken to be in float on purpose.
    """
    nodes: dict[str | None, fx.Node] = {module_of(node): node for node in program.graph.nodes}
    layers = {p: each for p, each in model.named_modules() if isinstance(each, nn.Linear) and p in nodes}
    sizes = {path: each.in_features * each.out_features for path, each in layers.items()}
    skipped = [path for path, each in layers.items() if each not in quantized]
    share = sum(sizes[path] for path in skipped) / max(sum(sizes.values()), 1)
    size = sum(sizes[path] * layers[path].weight.element_size() for path in skipped)
    if not 1 < len(skipped) < len(layers) or share < _LEAST_SHARE or size < _LEAST_BYTES:
        return []
    largest = max(skipped, key=lambda path: sizes[path])
    message = (
        f"quantize_ left {len(skipped)} of {counted(len(layers), 'linear layer')} in float, and these hold "
        f"{share:.0%} of the linear weights. The largest is {largest}."
    )
    remedy = "Check the filter_fn of quantize_."
    blocks = ((each, getattr(each.weight, "block_size", ())) for each in layers.values())
    groups = {block[-1] for each, block in blocks if block and block[-1] < each.in_features}
    if (width := layers[largest].in_features) and groups and all(width % group for group in groups):
        message += f" The group size {min(groups)} does not divide its {width} inputs."
        remedy = "Choose a group size that divides the inputs of each layer, or one scale for each channel."
    node, cost = nodes[largest], {"unit": "bytes", "amount": size}
    return [finding("float-weights", "warning", message, remedy, node=node.name, cost=cost)]
