"""Asks why a model threw while it was traced, by running it in float and without an export."""

from contextlib import suppress

from passlens._execution import cloned
from passlens._recording.findings import first_line
from passlens._recording.model.copies import runnable_copy_of
from passlens._recording.model.user_model import UserModel


def why_untraceable(model: UserModel) -> tuple[str, str] | None:
    """A sentence and a remedy."""
    if (export := model.export) is None or model.is_reexported:
        return None
    with suppress(Exception):  # it fails in float too
        if model.float_layers and export.again(runnable_copy_of(export.model, model.float_layers)):
            return (
                "This line uses a weight in a way that quantize_ does not support. In float, it is exported.",
                "Leave the layer whose weight it reads out of quantize_, with filter_fn.",
            )
    try:
        twin, (args, kwargs) = runnable_copy_of(export.model), cloned(export.example)
    except Exception:  # a model that cannot be copied is not run
        return None
    try:
        twin(*args, **kwargs)
    except Exception as error:  # whatever the model raises
        return (
            f"The model fails on the example without an export too: {first_line(error)}.",
            "Make it run in plain PyTorch first. Check the shapes and dtypes of the example inputs.",
        )
    return (
        "This line works in PyTorch, but not in an export, whose tensors have no data.",
        "Write this line with other operators, whose shapes do not depend on the data.",
    )
