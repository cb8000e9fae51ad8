"""`prepare_qat_pt2e` gives every batch norm that it fuses the default epsilon, in place of the norm's own."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from torch import fx, nn

from passlens._execution import module_of, operator_name
from passlens._recording.model.copies import copy_of
from passlens._recording.model.user_model import UserModel
from passlens._recording.outputs.verdict import GOOD

Substitutes = Mapping[nn.Module, nn.Module]

_QAT_EPSILON = 1e-5


class ForgottenEpsilon(NamedTuple):
    message: str
    remedy: str
    node: fx.Node | None  # of the first graph


def forgotten_epsilon(
    model: UserModel, sqnr: float, sqnr_with: Callable[[Substitutes], float]
) -> ForgottenEpsilon | None:
    """Tries whether the program computes what the model would, if its batch norms had QAT's epsilon."""
    if not model.was_trained or model.reference is None or sqnr >= GOOD:
        return None
    norms = {
        path: part
        for path, part in model.reference.named_modules()
        if isinstance(part, nn.modules.batchnorm._BatchNorm) and part.eps != _QAT_EPSILON
    }
    substitutes: Substitutes = {part: copy_of(part) for part in norms.values()}
    for part in substitutes.values():
        vars(part)["eps"] = _QAT_EPSILON
    if not norms or (other := sqnr_with(substitutes)) < sqnr + 6:
        return None
    path, worst = max(norms.items(), key=lambda each: _weight_of_epsilon(each[1]))
    message = (
        f"prepare_qat_pt2e gave {path} an eps of {_QAT_EPSILON:g} in place of its own {worst.eps:g}. The "
        f"program has {sqnr:.0f} dB against the model, and {other:.0f} dB against a model with that eps."
    )
    remedy = (
        f"Train the model with eps={_QAT_EPSILON:g}, or quantize it with prepare_pt2e, which keeps its eps."
    )
    nodes = model.first.graph.nodes if model.first else ()
    node = next((n for n in nodes if "batch_norm" in operator_name(n) and module_of(n) == path), None)
    return ForgottenEpsilon(message, remedy, node)


def _weight_of_epsilon(norm: Any) -> float:
    return 0.0 if norm.running_var is None else float((norm.eps / (norm.running_var + norm.eps)).mean())
