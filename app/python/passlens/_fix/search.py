"""Cures propose, and the bench decides.

`best` is always a measured program, or the script's failure. A candidate replaces it only if the candidate
meets the bound on accuracy where `best` does not, or if both meet it and `_gain` is above 0. So a wrong guess
costs time and never correctness, and the search may be stopped at any moment. It ends by itself once each
proposal has had its turn: repairs, options of the lowering, precision, and last the rewrites of the graph,
whose gain shows best in a program that is quick already.
"""

import math
from collections.abc import Callable
from contextlib import suppress

from passlens._cures import Cure, cure
from passlens._fix.precision import Precision
from passlens._fix.trials import Bench, Diagnosis, Dropped, Figures, Race, Recipe, Trial
from passlens._recording.findings import counted

SAME, MENDED = 60.0, 30.0  # dB: of a float program that is right, and of a quantization that was ruined
_ROUNDING = 0.5  # dB that another order of the same sums may cost
_OTHER_WEIGHT = 0.2  # of size where time is preferred, and the reverse
_LEAST_MS, _LEAST_BYTES = 0.05, 4096  # added to each figure, so that gains far below them do not count
_REPAIRS = {
    "export-without-strict",
    "freeze-weights",
    "skip-guards",
    "skip-ir-check",
    "initialize-buffers",
    "keep-on-cpu",
    "fuse-tables",
}


class Search:
    def __init__(
        self,
        bench: Bench,
        *,
        min_sqnr: float | None = None,
        prefers_size: bool = False,
        on_trial: Callable[[Trial], None] = lambda _: None,
    ) -> None:
        self.bench, self.prefers_size = bench, prefers_size
        self.best = Trial((), (), is_kept=True)
        self.trials = [self.best]
        self.bound = SAME if min_sqnr is None else min_sqnr
        self.faults: list[str] = []  # that the recorder finds in the best program
        self.min_sqnr, self._on_trial = min_sqnr, on_trial

    @property
    def meets_bound(self) -> bool:
        return self._is_good(self.best.figures) and not self.faults

    def start(self) -> None:
        """Measures the script's own program."""
        try:
            figures = self.best.figures = self.bench.original()
            self.best.reason = "The script's own program."
            if figures.lowest < min(figures.sqnr - 6, 20):
                self.best.reason += f" Some of its outputs have only {figures.lowest:.0f} dB."
            figures.ms = race.ms if (race := self.bench.race(figures, figures)) else None
        except Dropped as reason:
            self.best.reason = f"{self.best.reason} {reason}".strip()
        self._settle_bound()
        self._on_trial(self.best)

    def run(self) -> None:
        facts = self.bench.facts
        self._repair()
        for cures in facts.options:
            self.attempt((*self.best.recipe, *cures))
        precision = Precision(self)
        if self.min_sqnr is not None or facts.is_quantized:
            precision.lower()
        if not self._is_good(self.best.figures) and facts.can_drop_quantization:
            self.attempt(precision.in_float)
        for each in precision.cures_of_stored_weights(self._rewrites()):
            self.attempt((*self.best.recipe, each))
        if self.best.figures and self.best.figures.has_unused_weights:
            self.attempt((*self.best.recipe, cure("drop-unused-weights")))
        precision.show_next_step()

    def confirm(self) -> None:
        """Has the recorder examine the best program, which it runs on more than the samples."""
        for _ in range(3):
            chosen, diagnosis = self.best, self._diagnose(self.best.recipe)
            self.faults = diagnosis.faults
            if not self.faults or not chosen.figures:
                return
            if cures := self._new_repairs(diagnosis, chosen.recipe):
                self.attempt((*chosen.recipe, *cures), is_repair=True)
            earlier = [each for each in self.trials if each.is_kept and each is not chosen]
            if self.best is chosen and earlier and self._is_good(earlier[-1].figures):
                if set(self.faults) <= set(self._diagnose(earlier[-1].recipe).faults):
                    return  # the last cure is not the cause
                chosen.is_kept, chosen.reason = False, f"The recorder finds a {self.faults[0]} in it."
                self.best = earlier[-1]
                self._on_trial(chosen)
            if self.best is chosen:
                return
        self.faults = self._diagnose(self.best.recipe).faults

    def attempt(self, recipe: Recipe, *, is_repair: bool = False, objection: str = "") -> Trial:
        """Builds and judges a candidate. One with an `objection` is only measured."""
        recipe = tuple(each for number, each in enumerate(recipe) if each not in recipe[:number])
        if known := next((each for each in self.trials[1:] if each.recipe == recipe), None):
            return known
        trial = self._new_trial(recipe)
        try:
            trial.figures = self.bench.build(recipe)
            trial.is_kept, trial.reason = self._verdict(trial.figures, is_repair, is_plain=not recipe)
            if objection and trial.is_kept:
                trial.is_kept, trial.reason = False, f"{trial.reason} {objection}"
        except Dropped as reason:
            trial.reason = str(reason)
        return self._enter(trial)

    def reject(self, recipe: Recipe, reason: str) -> None:
        """Notes a candidate that is not worth building."""
        self._enter(self._new_trial(recipe, reason))

    def _new_trial(self, recipe: Recipe, reason: str = "") -> Trial:
        return Trial(recipe, tuple(each for each in recipe if each not in self.best.recipe), reason=reason)

    def _enter(self, trial: Trial) -> Trial:
        self.trials.append(trial)
        if trial.is_kept:
            self.best = trial
        self._on_trial(trial)
        return trial

    def _is_good(self, figures: Figures | None) -> bool:
        return figures is not None and figures.lowest >= self.bound and not figures.lost_buffers

    def _verdict(self, new: Figures, is_repair: bool, *, is_plain: bool) -> tuple[bool, str]:
        old = self.best.figures
        race = self.bench.race(old or new, new)
        if race is not None:
            new.ms = (old.ms if old and old.ms else race.ms) * (race.ratio if old else 1)
        if old is None:
            return True, "With it, the program builds and runs."
        if not self._is_good(old):
            if self._is_good(new) or new.lowest > old.lowest + 3 or new.lost_buffers < old.lost_buffers:
                return True, "It mends the outputs." if self._is_good(
                    new
                ) else "It mends a part of the fault."
            return False, "It does not mend the accuracy."
        gain, change = self._gain(old, new, race)
        if not self._is_good(new):
            advice = f" --min-sqnr {math.floor(new.lowest)} would allow it." * (gain > 0 and new.lowest >= 5)
            return False, f"{change}, but too inaccurate.{advice}" if gain > 0 else "It is too inaccurate."
        if is_plain and gain == 0:  # an edit may be right only for the example's sizes
            return True, "The program is as good without the script's edits."
        return (True, "It mends a fault.") if is_repair else (gain > 0, f"{change}.")

    def _gain(self, old: Figures, new: Figures, race: Race | None) -> tuple[float, str]:
        """What is better, as one number, and in words."""
        size = math.log((old.bytes + _LEAST_BYTES) / (new.bytes + _LEAST_BYTES))
        size = size if abs(size) > 0.01 else 0
        words = [_change(old.bytes / new.bytes, "smaller", "larger")] if size else []
        if race is None:
            counts = [(each.partitions or math.inf, each.cpu_calls) for each in (old, new)]
            speed = float((counts[0] > counts[1]) - (counts[0] < counts[1]))
            now = f"{counted(new.partitions, 'partition')} with {counted(new.cpu_calls, 'CPU call')}"
            words[:0] = [now] if speed else []
        else:
            speed = math.log((race.ms + _LEAST_MS) / (race.ms * race.ratio + _LEAST_MS))
            speed = speed if abs(speed) > race.noise else 0
            words[:0] = [_change(1 / race.ratio, "faster", "slower")] if speed else []
        first, second = (size, speed) if self.prefers_size else (speed, size)
        return first + _OTHER_WEIGHT * second, " and ".join(words) or "No gain beyond the noise"

    def _settle_bound(self) -> None:
        """Without --min-sqnr, the bound is the accuracy that the script has, unless that is ruined."""
        figures, facts = self.best.figures, self.bench.facts
        if self.min_sqnr is not None:
            return
        if not facts.is_quantized:
            right = 25 if facts.is_half else SAME
            sqnr = figures.lowest if figures and figures.lowest >= right else right
            self.bound = min(sqnr - 3, 35) if facts.is_half else min(sqnr - _ROUNDING, SAME + 20)
            return
        sqnr = figures.lowest if figures else -math.inf
        if sqnr < MENDED:  # the backend may be what ruins it
            with suppress(Dropped):
                intended = self.bench.screen(self.best.recipe)
                sqnr = intended - 2 if intended > sqnr + 6 else sqnr
        self.bound = sqnr - _ROUNDING if sqnr >= (10 if facts.is_coarse else 20) else MENDED

    def _is_suspect(self, trial: Trial) -> bool:
        """Whether a program fails, or is further from the model than its precision explains."""
        figures, facts = trial.figures, self.bench.facts
        if figures is None or figures.lost_buffers:
            return True
        if not facts.is_quantized:
            return figures.lowest < (25 if facts.is_half else SAME)
        try:
            return figures.lowest < MENDED and self.bench.screen(trial.recipe) > figures.lowest + 10
        except Dropped:
            return False

    def _repair(self) -> None:
        facts = self.bench.facts
        if facts.is_edited:
            self.attempt(())
        trial = self.best
        if facts.is_training:
            trial = self.attempt((cure("eval-mode"),), is_repair=True)
        guesses = [cure("freeze-weights"), cure("skip-ir-check"), *self._rewrites()[:1]]
        while self._is_suspect(trial):
            recipe, faults = trial.recipe, []
            if trial.figures and trial.figures.lost_buffers:
                cures = [cure("initialize-buffers", buffers=trial.figures.lost_buffers)]
            else:
                diagnosis = self._diagnose(recipe)
                cures, faults = self._new_repairs(diagnosis, recipe), diagnosis.faults
            if cures and not any(each in recipe for each in cures) and len(recipe) < 8:
                trial = self.attempt((*recipe, *cures), is_repair=True)
            elif trial is self.trials[0] and not faults and not self._is_good(trial.figures):
                trial = self.attempt(())  # the fault may lie in something that building again leaves out
            elif faults and guesses:
                guessed = self.attempt((*recipe, guesses.pop(0)))
                trial = guessed if guessed.is_kept else trial
            else:
                break
        figures = self.best.figures
        if self.trials[0].figures is None or (figures and figures.lowest > self.bound + 1):
            self._settle_bound()
        is_rounding = (
            figures and figures.lowest >= MENDED and not facts.is_quantized and self.min_sqnr is None
        )
        if (
            figures
            and is_rounding
            and figures.lowest < self.bound
            and not self._diagnose(self.best.recipe).faults
        ):
            self.bound = figures.lowest - _ROUNDING

    def _rewrites(self) -> list[Cure]:
        passes = [cure("run-passes", passes=[name]) for name in self.bench.facts.pipelines]
        return [each for each in (*passes, cure("fold-constants")) if each not in self.best.recipe]

    def _diagnose(self, recipe: Recipe) -> Diagnosis:
        try:
            return self.bench.diagnose(recipe)
        except Dropped:
            return Diagnosis(["pass-failed"], [])

    def _new_repairs(self, diagnosis: Diagnosis, recipe: Recipe) -> list[Cure]:
        return [each for each in diagnosis.cures if each.kind in _REPAIRS and each not in recipe]


def _change(ratio: float, better: str, worse: str) -> str:
    """`ratio` is the old figure over the new."""
    word, times = (better, ratio) if ratio > 1 else (worse, 1 / ratio)
    return f"{times:.{1 if times >= 2 else 2}f} times {word}"
