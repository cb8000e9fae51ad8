"""Everything here runs on the Debian packages and the wheel, unpacked away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]


def checked(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=400, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["PASSLENS_CLI"]).parents[1]


@pytest.fixture(scope="session")
def debs(build, tmp_path_factory):
    """By package name."""
    folder = tmp_path_factory.mktemp("debs")
    checked("cpack", "--config", build / "CPackConfig.cmake", "-G", "DEB", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


@pytest.fixture(scope="session")
def usr(debs, tmp_path_factory):
    root = tmp_path_factory.mktemp("root with spaces")
    for path in debs.values():
        checked("dpkg-deb", "--extract", path, root)
    return root / "usr"


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A repository with the source as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("checkout")
    litter = shutil.ignore_patterns("build", "__pycache__", "*.egg-info")
    for name in ("app", "cmake", "engine", "packaging", "resources", "schemas", "widgets"):
        shutil.copytree(SOURCE / name, folder / name, ignore=litter)
    for name in ("CMakeLists.txt", "pyproject.toml"):
        shutil.copy(SOURCE / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@passlens.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Add the package"]):
        checked(*git, *command)
    return folder


@pytest.fixture(scope="session")
def pip():
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    return lambda command, *arguments: checked(sys.executable, "-m", "pip", command, *offline, *arguments)


@pytest.fixture(scope="session")
def site(checkout, pip, tmp_path_factory):
    """The folder into which the Python package alone is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--wheel-dir", folder, checkout / "app/python")
    pip("install", "--target", folder / "site", *folder.glob("*.whl"))
    return folder / "site"


@pytest.fixture
def user(usr, tmp_path):
    """Runs a command as someone who has only the packages and no display, and expects it to succeed."""
    (tmp_path / "tmp").mkdir()
    plain = {
        "PATH": f"{usr}/bin:/usr/bin:/bin",
        "HOME": tmp_path,
        "TMPDIR": tmp_path / "tmp",
        "LANG": "C.UTF-8",
    }
    return lambda *command, **variables: checked(*command, cwd=tmp_path, env=plain | variables)
