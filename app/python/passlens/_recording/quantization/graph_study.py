"""A study of a model that `convert_pt2e` has converted, before its weights are folded."""

import time
from collections.abc import Collection
from typing import Any

from torch import fx

from passlens._cures import Cure, cure
from passlens._judge import Quality
from passlens._recording.outputs.verdict import has_coarse_weights
from passlens._recording.progress import Progress
from passlens._recording.quantization.layers import Layer, constants_of
from passlens._recording.quantization.simulation import Simulation
from passlens._recording.quantization.symptoms import examine

_MOST_LAYERS = 200
_SECONDS, _BYTES = 20, 1 << 30  # beyond these, only the worst inputs are used to rank


class GraphStudy:
    is_slow = False

    def __init__(
        self, module: fx.GraphModule, layers: list[Layer], lists: list[list[Any]], quantizer: str
    ) -> None:
        self.layers, self._quantizer = layers, quantizer
        tensors = {tensor for layer in layers for tensor in layer.tensors}
        quality, progress, room = Quality(), Progress("simulating the quantization"), 0
        self._kept: list[Simulation] = []
        for number, inputs in enumerate(lists):
            progress.note(f"input {number + 1} of {len(lists)}")
            started = time.process_time()
            simulation = Simulation(module, inputs, tensors)
            seconds = (time.process_time() - started) * min(len(layers), _MOST_LAYERS) / 2
            room = room or max(int(min(_SECONDS / (seconds + 1e-6), _BYTES / (simulation.bytes() + 1))), 1)
            quality.add(*simulation.outputs())
            self._kept = sorted([*self._kept, simulation], key=lambda each: -sum(each.noises(tensors)))[:room]
        self.score, self.is_whole = quality.score(), len(self._kept) == len(lists)
        self.results, self.chooses = self._kept[0].results, bool(self._kept[0].choices)
        self.is_coarse = has_coarse_weights(module.graph.nodes)
        constants = constants_of(module.graph)
        self.symptoms = {layer: examine(layer, self._kept[0], constants) for layer in layers}
        worst = set(sorted(layers, key=lambda layer: self.symptoms[layer].sqnr)[:_MOST_LAYERS])
        self.tried = [layer for layer in layers if layer in worst]

    def noise(self, quantized: Collection[Layer]) -> float:
        """Each output counts equally, and within an output each sample counts by its power."""
        tensors = [tensor for layer in quantized for tensor in layer.tensors]
        by_output = zip(
            *(zip(each.noises(tensors), each.powers, strict=True) for each in self._kept), strict=True
        )
        noises = [sum(n * p for n, p in pairs) / sum(p for _, p in pairs) for pairs in by_output]
        return sum(noises) / max(len(noises), 1)

    def cure(self, culprits: list[Layer]) -> Cure | None:
        names = [each.node.name for each in culprits]
        return (
            cure("keep-in-float", modules=[], nodes=names) if self._quantizer == "XNNPACKQuantizer" else None
        )
