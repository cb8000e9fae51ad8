"""When a score is too poor, and the words for that."""

import statistics
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import torch
from torch import fx

from passlens._execution import constant_nodes, dequantizes, operator_name
from passlens._judge import BEST, RuinedPart, Score
from passlens._recording.findings import Finding, finding
from passlens._recording.traces import trace_of

GOOD, POOR, RUINED = 25, 20, 10  # dB of the outputs
FEW = 4  # Fewer numbers than this may all be near 0 by chance.
_LEAST_TOP1, _MOST_KL = 0.9, 0.02
_ARITHMETIC = ("aten.add.", "aten.sub.", "aten.mul.", "aten.div.")


def severity_of(score: Score, *, is_coarse: bool) -> str | None:
    """None if the outputs are good. `is_coarse` is for weights of four bits, which seldom reach 20 dB."""
    if score.sqnr < (RUINED if is_coarse else POOR) or is_uneven(score):
        return "warning"
    # Among logits that are nearly equal, the largest changes without harm. The divergence then stays small.
    # Outputs with a high SQNR may be no logits at all, so they need more evidence.
    least = _LEAST_TOP1 if score.sqnr < GOOD + 5 else 0.8 if score.rows >= 16 else 0
    if (score.top1 or 0) < least and (score.kl or 0) > _MOST_KL:
        return "warning"
    return "note" if score.sqnr < POOR else None


def is_uneven(score: Score) -> bool:
    """Whether some samples are ruined while the usual one is not."""
    usual = statistics.median_high(score.by_sample)
    return score.sample_size >= FEW and score.worst_sqnr < min(RUINED, usual - 12)


def figures(score: Score, inputs: str) -> str:
    """Such as "18 dB on 40 samples (sample 3 has 2 dB, and top-1 agreement is 78%)"."""
    more = [f"sample {score.worst_sample} has {score.worst_sqnr:.0f} dB"] if score.samples > 1 else []
    if score.kl is not None and score.top1 is not None and score.top1 < 1:
        more += [f"top-1 agreement {score.top1:.0%}", f"KL divergence {score.kl:.2g}"]
    text = "the same values" if score.sqnr >= BEST else f"{score.sqnr:.0f} dB"
    return f"{text} on {inputs}" + (f" ({', '.join(more)})" if more and score.sqnr < BEST else "")


def as_json(score: Score) -> dict[str, Any]:
    known = {key: round(v, 6) for key, v in (("top1", score.top1), ("kl", score.kl)) if v is not None}
    decibels = {"sqnr_db": round(score.sqnr, 2), "worst_sqnr_db": round(score.worst_sqnr, 2)}
    return {"samples": score.samples, **decibels, "worst_sample": score.worst_sample, **known}


def has_coarse_weights(nodes: Iterable[fx.Node]) -> bool:
    """Whether any tensor has 16 levels or fewer."""
    for node in nodes:
        if dequantizes(operator_name(node)) or "embedding_4bit" in operator_name(node):
            numbers = [each for each in (*node.args, *node.kwargs.values()) if type(each) is int]
            if any(pair in ((-8, 7), (-7, 7), (0, 15), (-4, 3), (-2, 1)) for pair in pairwise(numbers)):
                return True
    return False


def ruined_part(part: RuinedPart, score: Score, results: list[Any]) -> tuple[Finding, fx.Node | None]:
    """`results` are the nodes that make the outputs. Returns the node too, which the caller names."""
    message = (
        f"Quantization ruins {part.name()}, although all outputs together have {score.sqnr:.0f} dB. That "
        f"part has {part.sqnr:.0f} dB, and its values reach {part.peak:.3g} where the others reach "
        f"{part.other_peak:.3g}."
    )
    tensors = [each for each in results if isinstance(each, (fx.Node, int, float))]
    maker = tensors[part.output] if part.output < len(tensors) else None
    node = _joiner(maker) if isinstance(maker, fx.Node) else None
    if part.dimension is None:
        remedy = "Compute this output in layers of its own, so that it gets its own scale."
    else:
        remedy = (
            "One scale covers both parts. Return them as separate outputs, or bring them to the same range "
            "before they are joined."
        )
    return finding("output-loss", "warning", message, remedy, trace=node and trace_of(node)), node


def _joiner(result: fx.Node) -> fx.Node:
    """The `cat` that an output comes from through operators on one tensor, or else its last operator."""
    node, last, graph = result, None, result.graph
    constants = constant_nodes(graph, graph.find_nodes(op="placeholder"))
    while node.op == "call_function":
        name = operator_name(node)
        if name.startswith(("aten.cat", "aten.stack", "aten.concat")):
            return node
        last = last or (node if trace_of(node) and "quantize" not in name else None)
        tensors = [
            each for each in node.all_input_nodes if not isinstance(each.meta.get("val"), torch.SymInt)
        ]
        if name.startswith(_ARITHMETIC):
            tensors = [each for each in tensors if each not in constants]
        if len(tensors) != 1:
            break
        node = tensors[0]
    return last or result
