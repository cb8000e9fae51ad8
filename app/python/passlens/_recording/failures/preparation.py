"""Exceptions from the steps of quantization that are no passes: `quantize_`, and a calibration."""

import linecache
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import fx, nn

from passlens._execution import operator_name
from passlens._recording import traces
from passlens._recording.failures import place
from passlens._recording.model.sites import blame_layer
from passlens._recording.quantization.omissions import is_observer


def quantize_failure(error: BaseException, model: nn.Module) -> dict[str, Any]:
    """A stage's `error`. The layer is the innermost that a frame of the exception holds."""
    paths = {id(part): (path, part) for path, part in model.named_modules() if path}
    values = (value for frame, _ in reversed(place.frames_of(error)) for value in frame.f_locals.values())
    path, layer = next((paths[id(value)] for value in values if id(value) in paths), ("", None))
    if not isinstance(weight := getattr(layer, "weight", None), torch.Tensor):
        return place.failure(error) | {"summary": "quantize_ cannot apply this config to the model."}
    trace, sentence = blame_layer(model, path, traces.spelled(traces.live_frames()))
    return place.failure(error) | {
        "trace": trace,
        "summary": f"quantize_ cannot apply this config to the layer {path}, whose weight has the shape "
        f"{list(weight.shape)}.{sentence}",
        "remedy": "Leave that layer out with filter_fn, or give it another config. A group size must divide "
        "the weight's last dimension.",
    }


def calibration_failure(error: BaseException, module: fx.GraphModule) -> dict[str, Any]:
    """A stage's `error`."""
    record, node = place.failure(error), _running(error, module)
    if node is None or node.name.startswith("_guards_fn"):
        return record | {
            "summary": "The prepared model takes only inputs like the export's example, and this is another.",
            "remedy": "Calibrate on inputs of the example's shapes, or export with dynamic_shapes.",
        }
    if node.op == "call_module" and is_observer(module.get_submodule(str(node.target))):
        node = node.all_input_nodes[0]
        record["summary"] = f"An observer cannot take the values of {operator_name(node) or node.name}."
        record["remedy"] = "Keep these values finite, such as -30 in a mask, or leave this layer in float."
    else:
        record["summary"] = f"The prepared model fails at {operator_name(node)} on a calibration input."
    return record | {"node": node.name, "trace": traces.trace_of(node) or record["trace"]}


def _running(error: BaseException, module: fx.GraphModule) -> fx.Node | None:
    """Each line of a graph's code starts with the name of its node."""
    for frame, line in place.frames_of(error):
        if frame.f_code.co_name == "forward" and frame.f_locals.get("self") is module:
            name = linecache.getline(frame.f_code.co_filename, line).partition("=")[0].strip()
            return next((node for node in module.graph.nodes if node.name == name), None)
    return None


class FailureHook:
    """A forward hook, for `always_call`, that reports an exception. A copy of it reports none."""

    def __init__(self, report: Callable[[BaseException], None] | None = None) -> None:
        self._report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return FailureHook, ()

    def __call__(self, _: Any, args: Any, result: Any) -> None:
        if result is None and self._report is not None and (error := sys.exc_info()[1]):
            self._report(error)
