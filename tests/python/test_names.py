"""Names from a model stay text in SVG, DOT, HTML and JSON, as judged by real parsers."""

import json
import os
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import extremes
import pytest

# Each name, and how it shows on one line.
NAMES = {
    "quotes": ("a\"b'c`", "a\"b'c`"),
    "markup": ("<u x='1'>&amp;</svg>", "<u x='1'>&amp;</svg>"),
    "script": ("]]><!--<script>", "]]><!--<script>"),
    "dot": ('\\N\\l"];}{|\\', '\\N\\l"];}{|\\'),
    "format": ("{0}%1%s", "{0}%1%s"),
    "newlines": ("a\nb\rc\td", "a b c d"),
    "controls": ("a\0b\x1bc\x0bd", "a b c d"),
    "not in XML": ("a\ufffeb\uffffc", "a\ufffdb\ufffdc"),
    "scripts": ("模型שלוםमॉडल🙂", "模型שלוםमॉडल🙂"),
}


@pytest.fixture(params=NAMES)
def named(request, tmp_path):
    """A recording that has the name wherever one can stand, and how that name should show."""
    name, shown = NAMES[request.param]

    def call(node, target, source):
        fields = {"args": [{"node": source}], "kwargs": {name: name}, "type": f"f32[{name}]"}
        return {"name": node, "op": "call_function", "target": target, "modules": 0, "trace": 1} | fields

    nodes = [
        {"name": "x", "op": "placeholder", "target": "x"},
        call(name, name, "x"),
        call(name, "other", "x"),
        {"name": "output", "op": "output", "args": [[{"node": name}]]},
    ]
    strings = [f"m,{name}0,{name}", f'File "{name}", line 1\n{name}']
    first = {
        "stage": "start",
        "strings": strings,
        "nodes": nodes,
        "graphs": [{"name": "main", "nodes": [0, 1, 3]}],
    }
    failure = {"error": {"message": name, "traceback": name}, "source": name, "verdicts": {name: name}}
    second = {"stage": name, "graphs": [{"name": "main", "nodes": [0, 2, 3]}]} | failure
    path = tmp_path / "run.passlens"
    path.write_text(extremes.recording(first, second))
    return path, name, shown


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text.replace("\n", " "))


def test_svg(call, named, tmp_path):
    path, _, shown = named
    call("render", path, "-o", tmp_path / "out.svg")
    root = ElementTree.parse(tmp_path / "out.svg").getroot()
    assert {each.tag.split("}")[1] for each in root.iter()} == {"svg", "rect", "path", "text"}
    assert shown in root.itertext()


def test_dot(call, named, tmp_path):
    path, _, shown = named
    call("render", path, "-o", tmp_path / "out.dot")
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "out.dot"], capture_output=True, check=True).stdout
    root = ElementTree.fromstring(drawn)
    assert sum(each.get("class") == "node" for each in root.iter()) == 4
    assert any(shown in text for text in root.itertext())


def test_html(call, named, tmp_path):
    path, _, shown = named
    call("steps", path, "--report", tmp_path / "out.html")
    page = Page(tmp_path / "out.html")
    assert not page.tags & {"u", "script"}
    assert "details" in page.tags  # the last thing on the page
    assert page.texts.count(shown) >= 4


def test_json_and_the_terminal(call, named):
    path, name, _ = named
    assert name in {step["pass"] for step in json.loads(call("steps", path, "--json").stdout)["steps"]}
    for command in (["info", path], ["steps", path]):
        assert not set(call(*command).stdout) & set("\0\x1b\x0b\t")


def test_a_file_name_that_is_not_utf_8(call, rotary, tmp_path):
    path = tmp_path / os.fsdecode(b"mod\xe8le.pt2")
    path.write_bytes(rotary.read_bytes())
    report = call("diff", rotary, path, "--json", "--report", tmp_path / "out.html").stdout
    assert json.loads(report)["changed"] == []
    assert "rotary.pt2 to mod?le.pt2" in Page(tmp_path / "out.html").texts
