"""The calls that behave as in training, because the model was exported in that mode."""

import re

from torch import fx

from passlens._cures import cure
from passlens._execution import operator_name
from passlens._recording.findings import Finding, finding
from passlens._recording.traces import trace_of

_DROPOUT = re.compile(r"aten\.(feature_)?(alpha_)?dropout")


def drops_values(node: fx.Node) -> bool:
    return bool(_DROPOUT.match(operator_name(node))) and node.args[2:3] == (True,)


def training_calls(graph: fx.Graph) -> list[fx.Node]:
    return [node for node in graph.nodes if drops_values(node) or _updates_statistics(node)]


def prepared_in_training(graph: fx.Graph) -> list[Finding]:
    """Takes what `prepare_pt2e` is given. That folds the norms away, so no later graph shows the mode."""
    message = (
        "The model was exported in training mode, and then given to prepare_pt2e. This batch norm uses the "
        "statistics of each batch, but the quantized model will use the running statistics."
    )
    chosen, norms = cure("eval-mode").as_json(), list(filter(_updates_statistics, graph.nodes))
    return [finding("training-mode", "warning", message, cure=chosen, trace=trace_of(n)) for n in norms[:1]]


def _updates_statistics(node: fx.Node) -> bool:
    is_norm = operator_name(node) == "aten.batch_norm.default"
    return is_norm and node.args[3] is not None and node.args[5] is True
