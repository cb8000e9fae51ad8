import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cli():
    return Path(os.environ["PASSLENS_CLI"])


@pytest.fixture(scope="session")
def call(cli):
    """Runs passlens-cli, checks its exit code (None for either verdict), and returns the finished process."""

    def run(*arguments, code=0):
        done = subprocess.run([cli, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert done.returncode in ((0, 1) if code is None else (code,)), done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def rotary():
    return Path(__file__).parents[2] / "resources/samples/rotary.pt2"
