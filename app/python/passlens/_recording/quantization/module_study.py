"""A study of a model whose layers `quantize_` has changed.

It runs the model itself, with either of each layer.
"""

import statistics
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext
from typing import Any

import torch
from torch import fx, nn
from torch.export import ExportedProgram

from passlens._cures import Cure, cure
from passlens._execution import all_nodes, module_of, operator_name, user_results
from passlens._judge import decibels, relative_noise, score
from passlens._recording.model.copies import runnable_copy_of, weight_bits
from passlens._recording.model.user_model import UserModel
from passlens._recording.outputs.verdict import FEW
from passlens._recording.progress import Progress
from passlens._recording.quantization.choices import Choices, is_choice
from passlens._recording.quantization.layers import Layer
from passlens._recording.quantization.symptoms import Symptom

_SECONDS = 20
_FEWEST_LAYERS = 4
_ROWS = 256  # of a linear layer's input, from all samples together


class ModuleStudy:
    is_whole = True

    def __init__(self, model: UserModel, program: ExportedProgram, lists: list[list[Any]]) -> None:
        assert model.export is not None
        assert model.reference is not None
        self._model, self._lists, self._progress = model, lists, Progress("ranking the quantized layers")
        nodes = {
            module_of(node): node
            for node in program.graph.nodes
            if operator_name(node) not in ("", "getitem")
        }
        named = [
            (path, part) for path, part in model.export.model.named_modules() if part in model.float_layers
        ]
        self._paths = {Layer(nodes[path]): path for path, _ in named if path in nodes}
        self._pairs = {path: (model.reference.get_submodule(path), part) for path, part in named}
        self.layers, self.results = list(self._paths), user_results(program)
        self.is_coarse = any(weight_bits(part) <= 4 for _, part in named)
        # Where the choices are all that a model returns, they are what is to be judged.
        values = (node.meta.get("val") for node in self.results if isinstance(node, fx.Node))
        has_floats = any(isinstance(each, torch.Tensor) and each.is_floating_point() for each in values)
        self.chooses = has_floats and any(map(is_choice, all_nodes(program)))
        self._choices = Choices()

        started = time.process_time()
        self._wanted, seen = self._run_in_float()
        in_float = time.process_time() - started
        got = self._outputs(self._pairs)
        self.score = score(self._wanted, got)
        self.is_slow = (time.process_time() - started - in_float) * len(self.layers) > _SECONDS
        self._known = {frozenset(): 0.0, frozenset(self.layers): _noise(self._wanted, got)}
        self.symptoms = {
            layer: _symptom(*self._pairs[path], seen[path]) for layer, path in self._paths.items()
        }
        # The last layer is always tried, because nothing damps its error.
        order = sorted(
            self.layers, key=lambda layer: (layer is not self.layers[-1], self.symptoms[layer].sqnr)
        )
        chosen = set(order[: max(int(_SECONDS / (in_float + 1e-6)), _FEWEST_LAYERS)])
        self.tried = [layer for layer in self.layers if layer in chosen]

    def noise(self, quantized: Collection[Layer]) -> float:
        if (key := frozenset(quantized)) not in self._known:
            self._progress.note(f"run {len(self._known)}, for {len(self.tried)} layers")
            self._known[key] = _noise(self._wanted, self._outputs([self._paths[layer] for layer in key]))
        return self._known[key]

    def cure(self, culprits: list[Layer]) -> Cure | None:
        """Only where the cure's config is the user's own."""
        parts = [quantized for _, quantized in self._pairs.values() if isinstance(quantized, nn.Linear)]
        paths, bits = [self._paths[each] for each in culprits], {weight_bits(part) for part in parts}
        is_dynamic = all(getattr(part.weight, "activation_quantization", None) for part in parts)
        if is_dynamic and bits in ({4}, {8}) and all(self._pairs[path][1] in parts for path in paths):
            return cure("quantize-other-linears", bits=bits.pop(), modules=paths)
        return None

    def _outputs(self, paths: Collection[str]) -> list[list[Any]]:
        reference = self._model.calls(substitutes=dict(self._pairs[path] for path in paths))
        with Choices(self._choices) if self.chooses else nullcontext():
            return [reference.call(inputs) for inputs in self._lists]

    def _run_in_float(self) -> tuple[list[Any], dict[str, list[torch.Tensor]]]:
        """The outputs, and some of what each layer was given."""
        reference, seen = self._model.calls(), defaultdict(list)
        assert reference.model is not None
        paths = {reference.model.get_submodule(path): path for path in self._pairs}

        def keep(part: nn.Module, args: Any) -> None:
            if len(args) == 1 and isinstance(part, nn.Linear):
                rows = args[0].reshape(-1, args[0].shape[-1])
                seen[paths[part]].append(rows[:: len(rows) * len(self._lists) // _ROWS + 1].clone())
            elif len(args) == 1 and not seen[paths[part]]:
                seen[paths[part]].append(args[0].clone())

        for part in paths:
            part.register_forward_pre_hook(keep)
        with self._choices if self.chooses else nullcontext():
            return [reference.call(inputs) for inputs in self._lists], seen


def _noise(wanted: list[list[Any]], got: list[list[Any]]) -> float:
    """Each output counts equally, so that one with large values does not hide the others."""
    pairs = zip(zip(*wanted, strict=False), zip(*got, strict=False), strict=False)
    scores = [each for pair in pairs if (each := score(*pair)).sample_size] or [score(wanted, got)]
    return statistics.mean(10 ** (-each.sqnr / 10) for each in scores)


def _symptom(in_float: nn.Module, quantized: nn.Module, seen: list[torch.Tensor]) -> Symptom:
    remedy = "Give this layer more bits or smaller groups."
    noise, detail = 0.0, f"It has {weight_bits(quantized)}-bit weights."
    if seen:
        rows = torch.cat(seen)
        if isinstance(in_float, nn.Linear) and len(rows) * in_float.out_features < FEW:
            rows = rows.repeat(_ROWS, 1)
            rows *= torch.randint_like(rows, 2) * 2 - 1  # so that no sum cancels by chance
        noise = relative_noise(*(runnable_copy_of(each)(rows) for each in (in_float, quantized)))
    if isinstance(weight := getattr(in_float, "weight", None), torch.Tensor) and weight.dim() == 2:
        sizes = torch.maximum(weight.amax(0), -weight.amin(0)).float()
        if (factor := (sizes.max() / sizes.median().clamp(min=1e-30)).item()) > 10:
            detail += (
                f" Those of input {int(sizes.argmax())} are {factor:.0f} times larger than the median "
                "input's."
            )
    return Symptom(noise, detail, remedy, decibels(noise))
