"""Proposes quantization as far as the bound allows. A proposal is screened in PyTorch, and then built."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from passlens._cures import Cure, cure
from passlens._fix.trials import Dropped, Layer, Recipe, Survey

if TYPE_CHECKING:
    from passlens._fix.search import Search

_MARGIN = 0.5  # dB above the bound, for the samples that screening does not see
_FOUR_BIT_ROOM = 8  # dB above the bound, with less of which next to nothing can have four bits
_LEAST_BYTES = 32768  # of weights, to show what quantizing them would gain
_LEAST_TABLES = 0.015  # of all weights
_MOST_IN_FLOAT = 0.8  # of what a cure would quantize
# A layer is quantized only if its weight is stored and XNNPACK takes it whole, whatever that gains in float.
_NEEDED = ("delegate", "lower-in-one-call", "store-weights")
_TABLES = cure("quantize-tables")

# A recipe that leaves the named layers in float.
_Plan = Callable[[list[str]], Recipe]


class Precision:
    def __init__(self, search: "Search") -> None:
        self._search, self._bench, facts = search, search.bench, search.bench.facts
        self._is_possible = facts.is_for_xnnpack and not facts.is_half
        self._is_possible &= facts.can_drop_quantization or not facts.is_quantized
        needed = (c for each in facts.options for c in each if c.kind in _NEEDED)
        self._needed = list({each.kind: each for each in needed if each not in search.best.recipe}.values())
        dropping = [cure("drop-quantization")] if facts.can_drop_quantization else []
        self.in_float: Recipe = (*search.best.recipe, *self._needed, *dropping)

    @functools.cached_property
    def _survey(self) -> Survey:
        try:
            return self._bench.survey(self.in_float)
        except Dropped:
            return Survey()

    def lower(self) -> None:
        if not self._is_possible:
            return
        search, floor = self._search, self._with_tables()
        had_to_spare = self._quantize_layers(floor)
        if had_to_spare and floor != self.in_float and self._bench.screen(floor) < search.bound + 6:
            self._quantize_layers(self.in_float)  # the tables took much of what the layers could lose
        best = search.best.recipe
        linears = [each.arguments.get("modules", []) for each in best if "bits" in each.arguments]
        kept = [name for names in linears if isinstance(names, list) for name in names]
        if linears and self._has_room():
            if search.prefers_size:
                self._fit(lambda names: (*best, _linears(4, [*kept, *names])), best)
            else:
                # An earlier run may have said that this bound allows it.
                self._is_accurate((*best, _linears(4, kept)), margin=0)
        if _TABLES in search.best.recipe and self._has_room():
            self._is_accurate((*search.best.recipe, cure("quantize-tables-to-4-bits")))

    def cures_of_stored_weights(self, rewrites: list[Cure]) -> list[Cure]:
        """Adds those that can make the file smaller without loss."""
        facts, best = self._bench.facts, self._search.best
        if facts.has_unfused_tables and cure("drop-quantization") not in best.recipe:
            rewrites = [cure("fuse-tables"), *rewrites]
        if facts.has_data_file and self._survey.has_tied_weights:
            rewrites = [*rewrites, cure("share-weights")]
        return rewrites

    def show_next_step(self) -> None:
        """Measures what the search may not choose, so that the user sees what it would gain."""
        search, survey, facts = self._search, self._survey, self._bench.facts
        recipe = search.best.recipe
        if search.prefers_size and survey.has_tied_weights and not facts.has_data_file:
            search.attempt((*recipe, cure("share-weights")), objection="But the app must load a second file.")
        if not self._is_possible or survey.bytes < _LEAST_BYTES or not search.meets_bound:
            return
        kinds = {each.kind for each in recipe}
        more = [_TABLES] if survey.tables >= _LEAST_TABLES and not any("tables" in k for k in kinds) else []
        if facts.is_quantized and "drop-quantization" not in kinds:
            more = [] if facts.has_quantized_tables else more
        elif kinds & {"quantize-linears", "quantize-other-linears"}:
            more.append(_linears(4 if "quantize-linears" in kinds else 8, []))
        elif kinds & {"quantize-statically", "quantize-dynamically"}:
            recipe = tuple(each for each in recipe if each.kind != "keep-in-float")
        elif survey.convolutions > 0.5:
            more.append(cure("quantize-statically"))
        elif survey.linears >= 0.1:
            more += [*self._as_linears(), _linears(8, [])]
        recipe += tuple(each for each in (*(self._needed if more else ()), *more) if each not in recipe)
        if recipe != search.best.recipe and (search.min_sqnr is None or self._bench.has_time_to_spare()):
            # Four bits get here only if they had no room, or failed the screening.
            is_lucky = _linears(4, []) in more and not search.prefers_size
            search.attempt(recipe, objection="But on other inputs it may well miss the bound." * is_lucky)

    def _with_tables(self) -> Recipe:
        """The float recipe, with the tables quantized as far as that is accurate and saves something."""
        search, sizes = self._search, self._survey.table_bytes
        if self._survey.tables < _LEAST_TABLES:
            return self.in_float
        in_float = search.best.figures if search.best.recipe == self.in_float else None
        large = [name for name, size in sizes.items() if size >= max(sizes.values()) / 4]
        # A small table may be fragile, or not be read by its module.
        for choice in [_TABLES, cure("quantize-some-tables", tables=large)] if large else [_TABLES]:
            if self._is_accurate(recipe := (*self.in_float, choice)):
                figures = search.attempt(recipe).figures
                # A table of positions that never change is folded back to float.
                is_in_vain = in_float and figures and figures.bytes > 0.995 * in_float.bytes
                return self.in_float if is_in_vain else recipe
        return self.in_float

    def _quantize_layers(self, floor: Recipe) -> bool:
        """Says whether some layers had to stay in float."""
        survey, had_to_spare = self._survey, False
        exposing = [cure("unroll-recurrent-layers")] if survey.has_recurrent_layers else []
        exposing += [cure("expose-products")] if survey.has_spelled_products or survey.transposed else []

        def with_quantize(names: list[str]) -> Recipe:
            return (*floor, *self._as_linears(), _linears(8, names))

        def with_pt2e(kind: str, names: list[str]) -> Recipe:
            sparing = [cure("keep-in-float", modules=[], nodes=names)] if names else []
            return (*floor, *exposing, cure(kind), *sparing)

        missed = survey.other_products
        if survey.linears >= 0.1 and survey.convolutions < 0.9:
            had_to_spare = not self._fit(with_quantize, floor)
            try:
                self._bench.screen(with_quantize([]))
            except Dropped:  # the model does something else with a weight
                missed += survey.linears
            if survey.convolutions >= 0.15 and any("bits" in c.arguments for c in self._search.best.recipe):
                self._is_accurate((*self._search.best.recipe, cure("quantize-convolutions")))
        is_static = survey.convolutions > 0.5 or (not survey.has_attention and survey.tables < 0.97)
        if is_static and self._fit(functools.partial(with_pt2e, "quantize-statically"), floor):
            return had_to_spare
        if missed >= 0.15:  # XNNPACK gives each row a scale, which PyTorch's simulation lacks
            self._search.attempt(with_pt2e("quantize-dynamically", []))
        if survey.convolutions >= 0.15:
            had_to_spare |= not self._fit(functools.partial(with_pt2e, "quantize-dynamically"), floor)
        return had_to_spare

    def _as_linears(self) -> list[Cure]:
        return [cure("use-linears", classes=self._survey.transposed)] if self._survey.transposed else []

    def _has_room(self) -> bool:
        figures = self._search.best.figures
        return figures is not None and figures.lowest >= self._search.bound + _FOUR_BIT_ROOM

    def _is_accurate(self, recipe: Recipe, margin: float = _MARGIN) -> bool:
        """Builds it only if it passes in PyTorch."""
        search = self._search
        try:
            if (sqnr := self._bench.screen(recipe)) < search.bound + margin:
                raise Dropped(f"It reaches only {sqnr:.0f} dB in PyTorch.")
        except Dropped as reason:
            search.reject(recipe, str(reason))
            return False
        figures = search.attempt(recipe).figures
        return figures is not None and figures.lowest >= search.bound

    def _fit(self, plan: _Plan, floor: Recipe) -> bool:
        """Leaves ever more layers in float until the bound is met. Says whether it took none."""
        search, spared, builds = self._search, list[Layer](), 0
        target, recipe = search.bound + _MARGIN, plan([])
        try:
            for _ in range(5):
                # A near miss is worth a build, since even one layer in float can cost much.
                if (sqnr := self._bench.screen(recipe)) >= (target if spared or builds else search.bound):
                    figures = search.attempt(recipe).figures
                    if figures is None or figures.lowest >= search.bound or (builds := builds + 1) == 2:
                        return not spared and figures is not None and figures.lowest >= search.bound
                    target = max(target, sqnr + search.bound - figures.lowest + 1)
                elif not spared:
                    search.reject(recipe, f"It reaches only {sqnr:.0f} dB in PyTorch.")
                others = _noise(self._bench.screen(floor)) if floor != self.in_float else 0.0
                spared = _more_in_float(
                    self._bench.layers(plan([])), spared, _noise(sqnr) - others, _noise(target) - others
                )
                if not spared:
                    return False
                recipe = plan(list(dict.fromkeys(name for layer in spared for name in layer.names)))
            search.reject(recipe, "It stays too inaccurate in PyTorch.")
        except Dropped as reason:
            search.reject(recipe, str(reason))
        return False


def _more_in_float(layers: list[Layer], spared: list[Layer], noise: float, allowed: float) -> list[Layer]:
    """Takes the noises of layers to add up, and picks those with the most noise for their cost.

    `noise` was measured with `spared` in float. The result is empty if too little would be left to quantize.
    """
    cost = sum(each.cost for each in layers)
    least = cost / max(len(layers), 1) / 10 or 1  # a layer without weights takes time too
    rest = [each for each in layers if each not in spared]
    rest.sort(key=lambda each: each.noise / (each.cost + least))
    left, spared = sum(each.noise for each in rest), list(spared)
    # Where outputs are ruined, their noise no longer grows with that of the layers.
    goal = 0.9 * allowed * min(left / noise, 1.5) if noise > 0 else 0
    while rest:
        spared.append(rest.pop())
        if (left := left - spared[-1].noise) <= goal:
            break
    is_worth_it = rest and allowed > 0 and sum(each.cost for each in rest) >= (1 - _MOST_IN_FLOAT) * cost
    return spared if is_worth_it else []


def _noise(decibels: float) -> float:
    return float(10 ** (-decibels / 10))


def _linears(bits: int, spared: list[str]) -> Cure:
    if spared:
        return cure("quantize-other-linears", bits=bits, modules=list(dict.fromkeys(spared)))
    return cure("quantize-linears", bits=bits)
