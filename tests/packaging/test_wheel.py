"""The wheel, built from the repository's URL around the programs of this build."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pip
import pytest
import tomllib

from conftest import SOURCE, checked


def build_wheel(checkout, folder, **variables):
    command = [sys.executable, "-m", "pip", "wheel", "--verbose", "--no-deps", "--wheel-dir", folder]
    done = checked(*command, f"git+{checkout.as_uri()}", env=os.environ | variables)
    return next(folder.glob("*.whl")), done.stdout + done.stderr


def install(wheel, folder):
    """Into an environment of its own. Returns the folder of the commands."""
    checked(sys.executable, "-m", "venv", "--without-pip", folder)
    checked(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", wheel)
    return folder / "bin"


def run(*command, **variables):
    """With nothing of this test's environment."""
    plain = {"PATH": "/usr/bin:/bin", "HOME": tempfile.gettempdir()}
    return subprocess.run(
        command, capture_output=True, text=True, env=plain | variables, timeout=200, check=False
    )


@pytest.fixture(scope="module")
def wheel(checkout, build, tmp_path_factory):
    return build_wheel(checkout, tmp_path_factory.mktemp("whole"), PASSLENS_PROGRAMS=str(build / "bin"))[0]


@pytest.fixture(scope="module")
def commands(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("with spaces"))


@pytest.fixture
def bare(wheel):
    """Runs a shell command in a Debian that has only Python and the wheel, and returns what it prints."""
    root = Path(checked(SOURCE / "packaging/minimal-root").stdout.strip())
    with tempfile.TemporaryDirectory(dir=root / "tmp") as folder:
        home = "/" + str(Path(folder).relative_to(root))
        shutil.copy(wheel, folder)
        shutil.copytree(Path(pip.__file__).parent, Path(folder, "pip"))
        # A program finds the libraries beside it through /proc.
        enter = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={root}", f"--wd={home}"]
        enter += ["--map-root-user"] * (os.geteuid() != 0)
        variables = {"HOME": home, "PATH": f"{home}/env/bin:/usr/bin:/bin"}

        def shell(script):
            done = checked(*enter, "sh", "-ec", script, env=variables)
            assert "Fontconfig" not in done.stderr
            return done.stdout

        shell("python3 -m venv --without-pip env; env/bin/python -m pip install --no-index *.whl")
        shell("cp env/lib/*/site-packages/passlens/_bundle/samples/*.p* .")
        shell.folder = Path(folder)
        yield shell


def test_it_works_without_qt_graphviz_fonts_or_a_compiler(bare):
    packages = bare("dpkg-query --show")
    assert [
        name for name in ("libqt", "libgvc", "fonts-", "fontconfig", "libx11", "g++") if name in packages
    ] == []

    bare("passlens-cli run rotary.pt2 --passes replace-arange-args -o fixed.pt2")
    assert "arange.start_step" in bare("passlens-cli print fixed.pt2")
    bare("passlens-cli spec encode --chipset E9965 -o options.eeto")
    assert (bare.folder / "options.eeto").read_bytes() == (
        SOURCE / "tests/data/specs/E9965.eeto"
    ).read_bytes()
    assert json.loads(bare("passlens-cli explain lowering.passlens --json"))["delegation"]["partitions"] > 0
    bare("passlens-cli render rotary.pt2 -o graph.svg")
    assert "arange" in (bare.folder / "graph.svg").read_text()

    bare("passlens rotary.pt2 --passes replace-arange-args --screenshot window.png")
    assert (bare.folder / "window.png").stat().st_size > 30_000
    fonts = b"".join(path.read_bytes() for path in bare.folder.glob(".cache/passlens/fontconfig/*"))
    assert b"DejaVu Sans Mono" in fonts
    bare("""python -c 'import passlens; passlens.view("rotary.pt2", screenshot="view.png")'""")
    assert (bare.folder / "view.png").exists()


def test_the_window_ignores_another_qts_variables(commands, tmp_path):
    """As after `import cv2`, and on a Wayland desktop."""
    (tmp_path / "platforms").mkdir()
    shutil.copy(shutil.which("true"), tmp_path / "platforms/libqxcb.so")
    other = dict.fromkeys(["QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"], str(tmp_path))
    command = ["xvfb-run", "--auto-servernum", commands / "passlens", "--screenshot", tmp_path / "window.png"]
    done = run(*command, HOME=str(tmp_path), QT_QPA_PLATFORM="wayland", QT_DEBUG_PLUGINS="1", **other)
    assert done.returncode == 0, done.stderr
    assert '_bundle/window/plugins/platforms/libqxcb.so" loaded library' in done.stdout + done.stderr
    assert str(tmp_path / "platforms") not in done.stdout + done.stderr


def test_pytorch_is_optional(wheel, commands):
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(
            next(name for name in archive.namelist() if name.endswith("METADATA"))
        ).decode()
    assert all("extra ==" in line for line in metadata.splitlines() if line.startswith("Requires-Dist"))
    assert (
        "passlens.record needs PyTorch"
        in run(commands / "python", "-c", "import passlens; passlens.record").stderr
    )
    done = run(commands / "python", "-m", "passlens", "record", "script.py")
    assert (done.returncode, "needs PyTorch" in done.stderr) == (2, True)


def test_run_uses_the_wheels_program_and_torch_gets_our_operators(commands):
    script = """
import sys, passlens
assert "torch" not in sys.modules
import torch
program = torch.export.load(sys.argv[1])
print(*("passlens.knn" in str(each.graph) for each in (program, passlens.run(program, "static-shapes"))))
"""
    (site,) = commands.parent.glob("lib/*/site-packages")
    sample = site / "passlens/_bundle/samples/point-cloud.pt2"
    done = run(sys.executable, "-c", script, sample, PYTHONPATH=str(site), PATH="")
    assert done.stdout == "True False\n", done.stderr


def test_the_variable_chooses_another_program(commands):
    assert run(commands / "passlens-cli", "hello", PASSLENS_CLI=shutil.which("echo")).stdout == "hello\n"
    itself = run(commands / "passlens-cli", "--version", PASSLENS_CLI=str(commands / "passlens-cli"))
    assert itself.stdout.startswith("passlens ")


def test_the_libraries_have_their_notices(commands):
    (notices,) = commands.parent.glob("lib/*/site-packages/passlens/_bundle/notices")
    assert "before you pass this wheel on" not in (notices / "README.txt").read_text()
    for name in ("qt6-base", "graphviz", "fonts-dejavu", "flatbuffers", "cli11", "libzip", "icu"):
        assert "Copyright" in (notices / f"{name}.txt").read_text()
    assert (notices / "licenses/LGPL-3").exists()


def test_missing_packages_are_named_and_the_python_part_installs(checkout, tmp_path):
    wheel, log = build_wheel(checkout, tmp_path, CMAKE_ARGS="-DCMAKE_IGNORE_PATH=/usr/include")
    assert "installing only the Python package" in log
    commands = install(wheel, tmp_path / "env")
    assert run(commands / "python", "-c", "import passlens; passlens.view").returncode == 0
    done = run(commands / "passlens-cli", "--version", PATH=str(commands))
    assert done.returncode == 2
    assert "libgraphviz-dev libsimdjson-dev" in done.stderr
    assert "qt6-base-dev" not in done.stderr


def test_one_version_everywhere(commands):
    whole, alone = (
        tomllib.loads((SOURCE / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "app/python")
    )
    assert alone.items() <= whole.items()
    assert run(commands / "passlens-cli", "--version").stdout.split() == ["passlens", whole["version"]]
