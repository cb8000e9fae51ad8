"""One answer for a whole file: every front end has it, for every method, with what was checked."""

import html
import json
from collections import Counter
from pathlib import Path

import pytest
import torch
from lowered import build, export, findings, line_of, profile
from torch import nn

import passlens

TOP = Path(__file__).parents[3]
SAMPLES = sorted(
    [
        *TOP.glob("resources/samples/*.passlens"),
        *TOP.glob("tests/data/[el]*/*.passlens"),
        *TOP.glob("tests/data/programs/*.pte"),
    ]
)
X = torch.ones(4, 8)


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(8, 256), nn.Linear(256, 8)

    def forward(self, x):
        return self.down(self.up(x).erf().atan().cumsum(1))  # here


class Wasteful(nn.Module):
    def forward(self, x):
        wide = (x * 0.0).rsqrt().clamp(max=2.0).repeat(256, 256)  # XNNPACK's rsqrt(0) is NaN
        return wide.cumsum(0).relu().cumsum(1).relu().sum(0)


@pytest.fixture(scope="module")
def two_methods(tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    with passlens.record(folder / "run.passlens", run=True):
        build({"encode": export(Gated(), X), "score": export(Wasteful(), X)}).save(str(folder / "model.pte"))
    return folder


def same_everywhere(report, path, page):
    def told(some):
        return Counter((each["rule"], each["source"], each["method"], each["message"]) for each in some)

    explained = report("explain", path, "--report", page)["findings"]
    assert told(report("check", path)["findings"]) == told(explained)
    difference = report("diff", path, path)
    assert told(difference["findings_remaining"]) == told(explained)
    assert difference["findings_fixed"] == difference["findings_new"] == []
    cards = html.unescape(page.read_text()).split('<div class="card ')[1:]
    assert len(cards) == len(explained)
    for card, finding in zip(cards, explained, strict=True):
        assert finding["rule"] in card
        assert finding["message"].splitlines()[0] in card
    return explained


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_every_front_end_has_the_same_findings(report, tmp_path, path):
    same_everywhere(report, path, tmp_path / "page.html")


def test_a_bare_program_has_fixed_nothing_against_its_own_recording(report, two_methods):
    difference = report("diff", two_methods / "run.passlens", two_methods / "model.pte")
    assert difference["findings_fixed"] == difference["findings_new"] == difference["lines"] == []
    assert difference["findings_remaining"]


def test_a_second_method_counts_everywhere(call, report, two_methods, tmp_path):
    recording = two_methods / "run.passlens"
    first = same_everywhere(report, recording, tmp_path / "page.html")[0]
    assert (first["rule"], first["method"], first["track"]) == ("runtime-mismatch", "score", "program 2")
    for target in ([], ["--target", "qnn"]):
        call("check", recording, "--fail-on", "wrong-values", *target, code=1)
    call("check", recording, "--fail-on", "wrong-values", "--model", "encode")
    for path in (recording, two_methods / "model.pte"):
        methods = report("explain", path)["methods"]
        assert list(methods) == ["encode", "score"]
        assert methods["encode"]["planned_bytes"] < 1 << 20 < methods["score"]["planned_bytes"]
        assert "memory of score" in call("check", path, "--max-memory", "1M", code=1).stderr
        assert methods["encode"]["partitions"] == 2 < methods["score"]["partitions"]
        assert "partitions of score" in call("check", path, "--max-partitions", 2, code=1).stderr
        assert "of memory for score" in call("explain", path).stdout.splitlines()[0]
    assert report("explain", recording, "--model", "program 2")["method"] == "score"


def test_methods_with_the_same_names_keep_their_own_partitions(report, tmp_path):
    path = tmp_path / "run.passlens"
    with passlens.record(path):
        build({"one": export(Gated(), X), "two": export(Gated(), X[:2])})
    for method in ("one", "two"):
        (line,) = report("explain", path, "--model", method)["lines"]
        assert line["backends"] == ["XnnpackBackend"]


def test_a_line_is_one_finding_with_its_whole_cost(report, two_methods):
    got = report("explain", two_methods / "run.passlens", "--model", "encode")
    (finding,) = findings(got, "cpu-fallback")
    assert (finding["source"], finding["count"], finding["path"]) == (line_of(Gated), 3, __file__)
    assert finding["ms"] == pytest.approx(sum(each["cpu_ms"] for each in got["time"]["nodes"]))
    assert finding["share"] == pytest.approx(finding["ms"] / got["time"]["ms"])
    assert (finding["remedy"], finding["cure"]) == ("passlens knows no cure.", None)
    (line,) = got["lines"]
    assert (line["cpu_calls"], line["backends"]) == (3, ["XnnpackBackend"])
    assert line["ms"] == pytest.approx(sum(each["ms"] for each in got["time"]["nodes"] if each["source"]))


def test_a_check_that_did_not_run_is_no_pass(call, report, two_methods, tmp_path):
    lines = [json.loads(line) for line in (two_methods / "run.passlens").read_text().splitlines()]
    built = next(n for n, line in enumerate(lines) if "built" in line)
    skipped = {"check": "runtime", "result": "skipped", "reason": "It has no such backend."}
    for head, tail, result, code in (
        ({}, [], "unfinished", 1),
        ({}, [skipped, {"end": True}], "skipped", 1),
        ({"asked": []}, [{"end": True}], "skipped", 0),
    ):
        path = tmp_path / "cut.passlens"
        path.write_text(
            "".join(json.dumps(line) + "\n" for line in [lines[0] | head, *lines[1 : built + 1], *tail])
        )
        assert {
            each["result"] for each in report("explain", path)["checked"] if each["check"] == "runtime"
        } == {result}
        done = call("check", path, "--fail-on", "wrong-values", code=code)
        assert ("No check of the values was asked for" in done.stdout) == (code == 0)
    checked = report("explain", two_methods / "run.passlens")["checked"]
    assert [(each["check"], each["result"]) for each in checked if each["method"] == "encode"][:2] == [
        ("runtime", "passed"),
        ("accuracy", "skipped"),
    ]


def test_a_comparison_tells_what_was_fixed_and_which_times_compare(call, report, two_methods, tmp_path):
    class Plain(Gated):
        def forward(self, x):
            return self.down(self.up(x).relu())

    for name, model, x in (("before", Gated(), X), ("after", Plain(), torch.ones(64, 8))):
        with passlens.record(tmp_path / name, run=True):
            build(export(model, x))
    got = report("diff", tmp_path / "before", tmp_path / "after", "--report", tmp_path / "page.html")
    assert [each["source"] for each in got["findings_fixed"]] == [line_of(Gated)]
    assert got["findings_new"] == got["findings_remaining"] == []
    line = next(each for each in got["lines"] if each["source"] == line_of(Gated))
    assert (line["before"]["cpu_calls"], line["after"]["cpu_calls"]) == (3, 0)
    time = got["outcomes"]["ms"]
    assert (time["comparable"], time["before"] > 0, time["after"] > 0) == (False, True, True)
    for text in (
        call("diff", tmp_path / "before", tmp_path / "after", code=1).stdout,
        (tmp_path / "page.html").read_text(),
    ):
        assert "not comparable: timed on f32[4, 8] before, and on f32[64, 8] after" in text

    # A fault that nobody looked for again has not been fixed.
    unchecked = report("diff", two_methods / "run.passlens", two_methods / "model.pte")
    assert "runtime-mismatch" not in {each["rule"] for each in unchecked["findings_fixed"]}


def test_a_profile_must_fit_what_is_inside_the_delegates(call, tmp_path):
    image = torch.ones(1, 2, 8, 8)
    models = {
        "linear": (nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 2)), X),
        "gated": (nn.Sequential(nn.Linear(8, 8), nn.Sigmoid(), nn.Linear(8, 2)), X),
        "conv": (nn.Sequential(nn.Conv2d(2, 2, 3), nn.Conv2d(2, 2, 3)), image),
    }
    for name, (model, x) in models.items():
        built = build(export(model, x))
        built.save(str(tmp_path / f"{name}.pte"))
        profile(built, tmp_path / f"{name}.etdp", x)
    for program in models:
        for run in models:
            done = call(
                "explain",
                tmp_path / f"{program}.pte",
                tmp_path / f"{run}.etdp",
                code=0 if program == run else 2,
            )
            assert ("do not belong together" in done.stderr) == (program != run)
