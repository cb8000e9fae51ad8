"""The search on a bench that is only arithmetic. These tests pin the result, and not the path to it."""

import math
from dataclasses import replace
from pathlib import Path

import pytest

from passlens._cures import cure
from passlens._fix import report, timing
from passlens._fix.search import Search
from passlens._fix.trials import Diagnosis, Dropped, Facts, Figures, Layer, OutOfTime, Race, Survey

MIB = 2**20


class StandIn:
    """A transformer with a table and twenty linear layers. `noises` are those of its layers at 8 bits."""

    def __init__(self, *, noises=None, own_sqnr=130.0, speedups=None, failing=(), needs=(), **facts):
        self.facts = Facts(**facts)
        self.noises = {f"l{n}": 1e-5 for n in range(20)} | (noises or {})
        self.own_sqnr, self.failing, self.needs = own_sqnr, failing, list(needs)
        self.speedups = {"run-passes": 1.2, "fold-constants": 1.01} | (speedups or {})
        self.held_out_loss, self.can_time, self.wrong_with = 0, True, None
        self.builds, self.most_builds = [], math.inf

    def bits(self, recipe):
        found = dict.fromkeys(self.noises, 32)
        for each in (each for each in recipe if "linears" in each.kind):
            for name in found.keys() - set(each.arguments.get("modules", [])):
                found[name] = min(found[name], each.arguments["bits"])
        return found

    def screen(self, recipe):
        kinds = {each.kind for each in recipe}
        noise = 1e-13 if "drop-quantization" in kinds else 10 ** (-self.own_sqnr / 10)
        noise += sum(self.noises[name] * {32: 0, 8: 1, 4: 80}[b] for name, b in self.bits(recipe).items())
        noise += 1e-5 * ("quantize-tables" in kinds) + 1e-2 * ("quantize-tables-to-4-bits" in kinds)
        return -10 * math.log10(noise)

    def original(self):
        return self.figures(())

    def build(self, recipe):
        if len(self.builds) >= self.most_builds:
            raise OutOfTime
        self.builds.append(recipe)
        return self.figures(recipe)

    def figures(self, recipe):
        kinds, bits = {each.kind for each in recipe}, self.bits(recipe).values()
        if kinds & set(self.failing) or any(each not in recipe for each in self.needs):
            raise Dropped("Its process died: Aborted.")
        table = 5 if "quantize-tables-to-4-bits" in kinds else 10 if "quantize-tables" in kinds else 40
        ms = sum({32: 5, 8: 2, 4: 2.5}[each] for each in bits)
        ms /= math.prod(self.speedups.get(kind, 1) for kind in kinds)
        sqnr = self.screen(recipe) - self.held_out_loss * (min(bits) < 32)
        partitions = 5 if "run-passes" in kinds else 9
        return Figures(Path(str(ms)), int((table + sum(bits) / 8) * MIB), partitions, 0, sqnr, sqnr)

    def race(self, first, second):
        times = [float(str(each.file)) for each in (first, second)]
        return Race(times[0], times[1] / times[0], 0.03) if self.can_time else None

    def survey(self, recipe):
        return Survey(120 * MIB, tables=0.33, linears=1, has_attention=True)

    def layers(self, recipe):
        factor = {8: 1, 4: 80}[recipe[-1].arguments["bits"]]
        return [Layer([name], noise * factor, MIB) for name, noise in self.noises.items()]

    def has_time_to_spare(self):
        return True

    def diagnose(self, recipe):
        if missing := [each for each in self.needs if each not in recipe]:
            return Diagnosis(["pass-failed"], missing[:1])
        return Diagnosis(["runtime-mismatch"] * any(each.kind == self.wrong_with for each in recipe), [])


def searched(bench, **options):
    search = Search(bench, **options)
    search.start()
    search.run()
    search.confirm()
    return search


def kinds(search):
    return {each.kind for each in search.best.recipe}


def test_without_a_bound_no_accuracy_is_lost_and_the_gain_of_a_lower_bound_is_shown():
    search = searched(StandIn())
    assert kinds(search) == {"run-passes"}
    assert search.meets_bound
    assert "--min-sqnr 36 would allow it" in search.trials[-1].reason
    assert "quantize-linears (8 bits)" in report.summary(search.trials, search.best)[-1]


def test_a_bound_is_used_up_with_few_builds():
    bench = StandIn()
    search = searched(bench, min_sqnr=31)
    assert kinds(search) == {"quantize-tables", "quantize-linears", "run-passes"}
    assert len(bench.builds) <= 5
    assert search.best.figures.ms == pytest.approx(40 / 1.2)


def test_quantized_layers_get_the_lowering_that_they_need_even_if_it_gains_nothing_in_float():
    search = searched(StandIn(options=[(cure("lower-in-one-call"),)]), min_sqnr=31)
    assert not search.trials[1].is_kept
    assert {"lower-in-one-call", "quantize-linears"} <= kinds(search)


@pytest.mark.parametrize("edit_speedup", [1.0, 2.0])
def test_a_scripts_edits_stay_in_the_program_only_if_they_gain_something(edit_speedup):
    bench = StandIn(is_edited=True, speedups={"run-passes": 1})
    bench.original = lambda: replace(bench.figures(()), file=Path(str(100 / edit_speedup)))
    search = searched(bench)
    assert (search.best.recipe, search.best is search.trials[0]) == ((), edit_speedup > 1)


def test_weights_that_a_cure_leaves_unread_are_dropped():
    bench = StandIn(speedups={"fold-constants": 2, "drop-unused-weights": 1.1})
    measured = bench.figures
    bench.figures = lambda recipe: replace(
        measured(recipe), has_unused_weights=cure("fold-constants") in recipe
    )
    assert "drop-unused-weights" in kinds(searched(bench))


def test_tables_stay_in_float_if_quantizing_them_saves_nothing():
    bench = StandIn()
    measured = bench.figures
    bench.figures = lambda recipe: measured(tuple(each for each in recipe if "tables" not in each.kind))
    assert kinds(searched(bench, min_sqnr=31)) == {"quantize-linears", "run-passes"}


def test_only_the_fragile_layers_stay_in_float():
    search = searched(StandIn(noises={"l3": 0.1, "l7": 0.01}), min_sqnr=31)
    assert cure("quantize-other-linears", bits=8, modules=["l3", "l7"]) in search.best.recipe


def test_a_program_that_only_just_meets_the_bound_needs_no_layer_in_float():
    search = searched(StandIn(noises={"l3": 5.5e-4}), min_sqnr=31)
    assert cure("quantize-linears", bits=8) in search.best.recipe
    assert 31 <= search.best.figures.sqnr < 31.5


def test_four_bits_that_fail_the_screening_are_shown_and_not_chosen():
    bench = StandIn()
    bench.held_out_loss, bench.race = -4, lambda *_: Race(10, 1, 0.03)
    search = searched(bench, min_sqnr=19)
    assert set(bench.bits(search.best.recipe).values()) == {8}
    assert "may well miss the bound" in search.trials[-1].reason


def test_a_program_that_misses_the_bound_on_the_held_out_samples_is_not_chosen():
    bench = StandIn(noises={"l3": 4e-4})
    bench.held_out_loss = 3
    search = searched(bench, min_sqnr=31)
    assert cure("quantize-other-linears", bits=8, modules=["l3"]) in search.best.recipe
    assert search.best.figures.sqnr >= 31


@pytest.mark.parametrize(("prefers_size", "bits"), [(False, 8), (True, 4)])
def test_the_preference_decides_between_time_and_size(prefers_size, bits):
    bench = StandIn()
    search = searched(bench, min_sqnr=12, prefers_size=prefers_size)
    assert set(bench.bits(search.best.recipe).values()) == {bits}


def test_a_ruined_quantization_is_mended_unasked():
    search = searched(StandIn(own_sqnr=3, is_quantized=True, can_drop_quantization=True))
    assert {"drop-quantization", "quantize-linears"} <= kinds(search)
    assert search.best.figures.sqnr >= 30


def test_a_sound_quantization_loses_nothing_unasked():
    search = searched(StandIn(own_sqnr=45, is_quantized=True, can_drop_quantization=True))
    assert search.best.figures.sqnr >= 44.5


def test_a_ruined_program_without_a_cure_is_not_called_good():
    assert not searched(StandIn(own_sqnr=3, is_quantized=True)).meets_bound
    assert not searched(StandIn(own_sqnr=3)).meets_bound


def test_repairs_follow_one_another():
    needs = [cure("freeze-weights"), cure("keep-on-cpu", operators=["aten.rsqrt.default"])]
    search = searched(StandIn(needs=needs))
    assert list(search.best.recipe[:2]) == needs
    assert search.meets_bound


def test_a_candidate_that_dies_is_only_dropped():
    search = searched(StandIn(failing=["quantize-tables"]), min_sqnr=31)
    assert kinds(search) == {"quantize-linears", "run-passes"}
    assert any("died" in each.reason for each in search.trials)


def test_a_cure_that_the_recorder_finds_wrong_is_taken_back():
    bench = StandIn()
    bench.wrong_with = "run-passes"
    search = searched(bench, min_sqnr=31)
    assert kinds(search) == {"quantize-tables", "quantize-linears"}
    assert search.meets_bound


def test_a_gain_within_the_noise_is_none():
    search = searched(StandIn(speedups={"run-passes": 1.02}))
    assert report.summary(search.trials, search.best)[0] == "Nothing is better than the script's own program."


@pytest.mark.parametrize("builds", range(4))
def test_the_best_so_far_meets_the_bound_whenever_the_search_is_stopped(builds):
    bench = StandIn()
    bench.most_builds = builds
    search = Search(bench, min_sqnr=31)
    search.start()
    with pytest.raises(OutOfTime):
        search.run()
    assert search.meets_bound
    assert len(search.best.recipe) == builds


def test_a_backend_that_cannot_run_here_gets_no_quantization_and_is_judged_by_its_partitions():
    bench = StandIn(is_for_xnnpack=False)
    bench.can_time = False
    search = searched(bench, min_sqnr=20)
    assert kinds(search) == {"run-passes"}
    assert not any("quantize" in each.kind for recipe in bench.builds for each in recipe)


def test_timing_in_turns_sees_through_a_machine_that_slows_down():
    load = (1 + step / 20 + 9 * (step % 17 == 0) for step in range(1000))
    race = timing.race(lambda: 10 * next(load), lambda: 9 * next(load))
    assert race.ratio == pytest.approx(0.9, abs=0.03)
    assert race.noise < 0.1
