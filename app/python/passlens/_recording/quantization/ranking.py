"""Measures what each layer costs the outputs, and names the few that stand out.

Two ruined layers hide each other: the outputs do not recover when only one of them stays in float. So where
the outputs are poor, each layer is first tried as the only quantized one, which finds the culprits. A layer's
gain is then measured with the other culprits in float.
"""

import statistics
from collections.abc import Collection
from typing import Any, Protocol

from passlens._cures import Cure
from passlens._execution import operator_name
from passlens._judge import Score, decibels
from passlens._recording.findings import Finding, finding
from passlens._recording.outputs import verdict
from passlens._recording.outputs.verdict import FEW, GOOD, POOR, RUINED
from passlens._recording.quantization.layers import Layer
from passlens._recording.quantization.symptoms import Symptom
from passlens._recording.traces import trace_of

_MOST_CULPRITS = 3


class Study(Protocol):
    layers: list[Layer]
    tried: list[Layer]  # those that there is time for, in graph order
    symptoms: dict[Layer, Symptom]
    score: Score  # with every layer quantized
    results: list[Any]  # the nodes that make the outputs
    is_coarse: bool
    chooses: bool  # whether `topk` and its like pick the same elements as in float
    is_whole: bool  # whether `noise` uses all inputs, or only the worst
    is_slow: bool  # whether a run with most layers quantized is too slow to make one for each layer

    def noise(self, quantized: Collection[Layer]) -> float: ...

    def cure(self, culprits: list[Layer]) -> Cure | None: ...


def rank(study: Study, inputs: str) -> dict[str, Any]:
    """The stage keys `quantization` and `findings`. `inputs` names those of the study."""
    symptoms, score = study.symptoms, study.score

    def sqnr_without(floats: Collection[Layer]) -> float:
        return decibels(study.noise([layer for layer in study.layers if layer not in floats]))

    def gain(layer: Layer) -> float:
        if study.is_slow and layer not in culprits:  # errors of different layers add up, roughly
            noise = 10 ** (-cured / 10)
            return decibels(max(noise - study.noise([layer]), noise / 10)) - cured
        return sqnr_without({*culprits, layer}) - sqnr_without({*culprits} - {layer})

    sqnr, severity = sqnr_without(()), verdict.severity_of(score, is_coarse=study.is_coarse)
    is_chance = _may_be_chance(study)
    is_suspect = not is_chance and (severity or (sqnr if study.is_whole else score.sqnr) < GOOD)
    culprits = sorted(
        _culprits(study) if is_suspect else [], key=lambda layer: symptoms[layer].is_consequence
    )
    cured = sqnr_without(culprits)
    if sqnr >= RUINED and cured - sqnr < (6 if sqnr < POOR else 10):
        culprits, cured = [], sqnr
    gains = {layer: gain(layer) for layer in study.tried}
    ranked = culprits + sorted(
        (each for each in gains if each not in culprits), key=lambda each: -gains[each]
    )
    rows = [
        {
            "node": each.node.name,
            "gain": round(gains[each], 2),
            "sqnr": round(symptoms[each].sqnr, 2),
            "detail": symptoms[each].detail,
        }
        for each in ranked
    ]
    figures = verdict.figures(score, inputs)
    if study.is_whole and sqnr < score.sqnr - 6:
        figures += f", but {sqnr:.0f} dB if each output counts equally"
    findings = [_blame(study, layer, culprits, figures, (sqnr, cured)) for layer in culprits]
    if is_chance and severity and score.samples * score.sample_size < FEW:
        message = (
            f"The quantized outputs have {figures}. They are so few that they may be near 0 by chance, and "
            "each layer alone is accurate."
        )
        findings = [finding("quantization-loss", "note", message, "Give more inputs as samples.")]
    elif not culprits and severity and ranked:
        findings = [_spread(study, ranked[0], gains[ranked[0]], figures, severity)]
    elif not culprits and score.ruined:
        found, node = verdict.ruined_part(score.ruined[0], score, study.results)
        findings = [found | {"node": node and node.name}]
    overall = sqnr if study.is_whole else score.sqnr
    return {"quantization": {"sqnr": round(overall, 2), "layers": rows}, "findings": findings or None}


def _may_be_chance(study: Study) -> bool:
    """An output of one or two numbers has a poor SQNR whenever it is near 0, even if every layer is sound."""
    least = POOR - 3 if study.is_coarse else GOOD
    return study.score.fewest < FEW and all(each.sqnr >= least for each in study.symptoms.values())


def _culprits(study: Study) -> list[Layer]:
    """The worst first. Each does far more harm alone than the usual layer, and about as much as the worst."""
    alone = {layer: decibels(study.noise([layer])) for layer in study.tried}
    ranked = sorted(alone, key=lambda layer: round(alone[layer]))
    if not ranked:
        return []
    usual = statistics.median([alone[layer] for layer in ranked[min(_MOST_CULPRITS, len(ranked) - 1) :]])
    if len(ranked) <= _MOST_CULPRITS:  # too few to tell what is usual
        usual = max(usual, POOR) if study.is_coarse else GOOD + 10
    limit = min(usual - 10, max(alone[ranked[0]] + 10, POOR), POOR - 3 if study.is_coarse else GOOD)
    return [layer for layer in ranked[:_MOST_CULPRITS] if alone[layer] <= limit]


def _blame(
    study: Study, layer: Layer, culprits: list[Layer], figures: str, sqnrs: tuple[float, float]
) -> Finding:
    which = ("this layer", "this layer and one other", "this layer and two others")[len(culprits) - 1]
    outcome = "they are exact" if sqnrs[1] > 100 else f"they reach {sqnrs[1]:.0f} dB"
    symptom = study.symptoms[layer]
    message = (
        f"Quantizing {operator_name(layer.node)} here spoils the outputs, which have {figures}. With "
        f"{which} in float, {outcome}{'' if study.is_whole else ' on the worst inputs'}. {symptom.detail}"
    )
    chosen = study.cure(culprits) if len(culprits) < len(study.layers) else None
    return finding(
        "quantization-loss",
        "warning",
        message,
        f"{symptom.remedy} There is also a simpler cure." if chosen else symptom.remedy,
        node=layer.node.name,
        trace=trace_of(layer.node),
        cure=chosen and chosen.as_json(),
        cost={"unit": "dB", "amount": round(min(sqnrs[1], 100) - sqnrs[0], 2)},
    )


def _spread(study: Study, worst: Layer, gain: float, figures: str, severity: str) -> Finding:
    """For a loss that no single layer is to blame for."""
    weights = "Quantization to 4 bits" if study.is_coarse else "Quantization"
    message = (
        f"{weights} leaves the outputs with {figures}. No single layer stands out: the one that costs most "
        f"is on this line, and in float it would gain {gain:.1f} dB."
    )
    if verdict.is_uneven(study.score):
        remedy = (
            f"Calibrate on inputs like sample {study.score.worst_sample} too, or use dynamic activations."
        )
    elif study.is_coarse:
        remedy = "Use 8 bits for the layers that cost most, or smaller groups, or train with quantization."
    else:
        remedy = (
            "Calibrate on more real inputs, use 16-bit or dynamic activations, or train with quantization."
        )
    return finding(
        "quantization-loss", severity, message, remedy, node=worst.node.name, trace=trace_of(worst.node)
    )
