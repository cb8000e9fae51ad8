"""The commands, their JSON keys and their exit codes, which scripts rely on."""

import json
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
ARANGE = ("--passes", "replace-arange-args")
ENN_DEFAULTS = {"perf_mode": "DEFAULT", "weight_sharing_flag": "WEIGHT_SHARING_NONE"}


def test_info(call, rotary):
    report = json.loads(call("info", rotary, "--json").stdout)
    assert (report["format"], report["graphs"]) == ("pt2", [{"name": "main", "nodes": 22}])
    assert report["operators"]["aten.mul.Tensor"] == 3
    assert "main: 22 nodes" in call("info", rotary).stdout


def test_info_lists_what_print_takes(call):
    programs = ROOT / "tests/data/programs"
    for name, count in (("two-methods.pte", 3), ("xnnpack.etrecord", 2)):
        graphs = json.loads(call("info", programs / name, "--json").stdout)["graphs"]
        assert len(graphs) == count
        for graph in graphs:
            assert (
                len(call("print", programs / name, "--graph", graph["name"]).stdout.splitlines())
                == graph["nodes"] + 1
            )
    assert "max_length: returns " in call("info", programs / "two-methods.pte").stdout
    (first, _) = json.loads(call("info", programs / "enn-E9955.pte", "--json").stdout)["methods"]["forward"][
        "delegates"
    ]
    assert first["decoded_specs"] == {"enn_compile_options": {"chipset": "E9955", **ENN_DEFAULTS}}
    assert first["specs"] == {
        "enn_compile_options": (ROOT / "tests/data/specs/E9955.eeto").read_bytes().hex()
    }


def test_passes(call):
    passes = {each["name"]: each for each in json.loads(call("passes", "--json").stdout)["passes"]}
    assert [option["name"] for option in passes["replace-arange-args"]["options"]] == ["keep-dtype", "nested"]
    assert "eliminate-dead-code" in call("passes").stdout


def test_run_explains_itself(call, rotary):
    report = json.loads(call("run", rotary, *ARANGE, "--json").stdout)
    (step,) = report["steps"]
    assert (step["pass"], step["added"], step["removed"]) == (
        "replace-arange-args",
        ["arange_start_step"],
        ["arange_1"],
    )
    assert "1.0" in step["reason"]
    (declined,) = report["declined"]
    assert declined["node"] == "arange"
    assert "start given" in declined["reason"]
    assert "Left arange (arange.py:19) alone" in call("run", rotary, *ARANGE).stdout


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["--passes", "replace-range"], "replace-arange-args"),
        ([*ARANGE, "--set", "replace-arange-args.cast=true"], "keep-dtype"),
        ([*ARANGE, "--set", "replace-arange-args.nested=maybe"], "true or false"),
        (["--passes", "eliminate-dead-code", "--set", "replace-arange-args.nested=on"], "no effect"),
        ([*ARANGE, "--stop-after", "-1"], "--stop-after"),
        ([*ARANGE, "-o", "no/such/folder/out.pt2"], "no such folder"),
        ([], "--passes"),
    ],
)
def test_bad_usage_says_what_is_expected(call, rotary, arguments, hint):
    assert hint in call("run", rotary, *arguments, code=2).stderr


def test_names_stay_text_in_pictures(call, rotary, tmp_path):
    name = '<b a="1">&amp;\\N'
    hostile = tmp_path / "hostile.pt2"
    with zipfile.ZipFile(rotary) as old, zipfile.ZipFile(hostile, "w") as new:
        for member in old.namelist():
            new.writestr(member, old.read(member).replace(b'"outer"', json.dumps(name).encode()))

    call("render", hostile, *ARANGE, "-o", tmp_path / "out.svg")
    texts = list(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert {"Before", "After", "arange.start_step", "+", "\N{MINUS SIGN}", name} <= set(texts)

    call("render", hostile, *ARANGE, "-o", tmp_path / "out.dot")
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "out.dot"], capture_output=True, check=True).stdout
    assert any(text.startswith(name) for text in ElementTree.fromstring(drawn).itertext())


def test_spec(call, tmp_path):
    out = tmp_path / "options.eeto"
    call("spec", "encode", "--chipset", "e9965", "-o", out)
    assert "E9955" in call("spec", "encode", "--chipset", "E9945", "-o", out, code=2).stderr
    assert out.read_bytes() == (ROOT / "tests/data/specs/E9965.eeto").read_bytes()
    report = json.loads(call("spec", "decode", out, "--json").stdout)
    assert report == {
        "key": "enn_compile_options",
        "options": {"chipset": "E9965", **ENN_DEFAULTS},
        "warnings": [],
    }

    call("spec", "encode", "--chipset", "E9965", "--set", "chipset=9975", "-o", out)
    decoded = call("spec", "decode", out, "--json")
    assert json.loads(decoded.stdout)["options"] == {"chipset": 9975, **ENN_DEFAULTS}
    assert "9975 is unknown" in decoded.stderr
