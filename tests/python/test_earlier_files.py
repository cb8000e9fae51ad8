"""What the first release wrote opens whole. Beside each file is what that release read in it."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "data/earlier"
RECORDING = DATA / "lowering.passlens"


def contains(now, then):
    """Later schemas add fields."""
    if isinstance(then, dict):
        return all(key in now and contains(now[key], value) for key, value in then.items())
    return now == then


def test_every_track_has_its_graphs(call):
    tracks = json.loads((DATA / "lowering.passlens.json").read_text())
    assert json.loads(call("info", RECORDING, "--json").stdout)["models"] == list(tracks)
    for track, graphs in tracks.items():
        for flags, graph in ((["--stop-after", 0], "first"), ([], "last")):
            done = call("print", RECORDING, "--model", track, *flags)
            assert (done.stdout.splitlines(), done.stderr) == (graphs[graph], "")


def test_a_node_keeps_its_history(call):
    history = call("history", RECORDING, "erf").stdout
    for part in ("model.py:9", "to_backend", "ToOutVarPass"):
        assert part in history


@pytest.mark.parametrize("name", ["E9965.eeto", "SM8750.bin"])
def test_a_spec_keeps_its_options(call, name):
    report = json.loads(call("spec", "decode", DATA / name, "--json").stdout)
    assert contains(report, json.loads((DATA / f"{name}.json").read_text()))
    assert report["warnings"] == []
