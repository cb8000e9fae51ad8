"""Asks why an export threw, by trying the model in float, without an export, and without Dynamo."""

from contextlib import suppress
from typing import Any

from torch import nn

from passlens._cures import cure
from passlens._execution import cloned
from passlens._recording import traces
from passlens._recording.failures.place import frames_of
from passlens._recording.findings import first_line
from passlens._recording.model.copies import runnable_copy_of
from passlens._recording.model.sites import uses_of
from passlens._recording.model.user_model import UserModel


def why_untraceable(model: UserModel, error: BaseException) -> dict[str, Any]:
    """Keys for the stage's `error`."""
    if (export := model.export) is None or model.is_reexported:
        return {}
    if packed := _packed_layer(export.model):
        return packed
    with suppress(Exception):  # it fails in float too
        if model.float_layers and export.again(runnable_copy_of(export.model, model.float_layers)):
            return _answer(
                "This line uses a weight in a way that quantize_ does not support. In float, it is exported.",
                "Leave the layer whose weight it reads out of quantize_, with filter_fn.",
            )
    is_in_dynamo = bool(getattr(error, "real_stack", None))
    with suppress(Exception):  # it fails without Dynamo too
        if is_in_dynamo and export.again(runnable_copy_of(export.model), strict=False):
            return {
                "summary": "With strict=True, the export cannot follow the Python code of this line.",
                "cure": cure("export-without-strict").as_json()
                | {"tried": {"note": "With it, this step succeeds."}},
            }
    try:
        twin, (args, kwargs) = runnable_copy_of(export.model), cloned(export.example)
    except Exception:  # a model that cannot be copied is not run
        return {}
    try:
        twin(*args if isinstance(args, (tuple, list)) else [args], **kwargs)
    except Exception as own:  # whatever the model raises
        return _answer(
            f"The model fails on the example without an export too: {first_line(own)}.",
            "Make it run in plain PyTorch first. Check the shapes and dtypes of the example inputs.",
        )
    if not is_in_dynamo and not any(frame.f_code.co_name == "forward" for frame, _ in frames_of(error)):
        return {
            "summary": f"The model runs in PyTorch, but torch.export refuses it: {_first_sentence(error)}."
        }
    return _answer(
        "This line works in PyTorch, but not in an export, whose tensors have no data.",
        "Write this line with other operators, whose shapes do not depend on the data.",
    )


def _packed_layer(model: nn.Module) -> dict[str, str]:
    """PyTorch's older quantization hides the weights in objects that no backend can read."""
    for path, part in model.named_modules():
        if type(part).__module__.startswith("torch.ao.nn.") and hasattr(part, "_packed_params"):
            return _answer(
                f"The layer {path or 'that is the model'} was quantized with torch.ao.quantization, whose "
                "packed weights cannot be exported.",
                "Start from the float model. Quantize it with torchao's quantize_, or with prepare_pt2e and "
                "convert_pt2e.",
            ) | {"trace": traces.spelled([*traces.live_frames(), *uses_of(model, path)])}
    return {}


def _first_sentence(error: BaseException) -> str:
    return first_line(error).partition(". ")[0]


def _answer(summary: str, remedy: str) -> dict[str, str]:
    return {"summary": summary, "remedy": remedy}
