"""An earlier recording survives whatever stops the next one before it has a graph."""

import multiprocessing
import os
import resource
import signal

import pytest
import torch
from recorded import Recording

import passlens

MODULE = torch.fx.symbolic_trace(torch.nn.ReLU())
NOBODY = 65534


def snapshots(path, *labels):
    with passlens.record(path):
        for label in labels:
            passlens.snapshot(MODULE, label)


def exit_code_of(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join(60)
    return process.exitcode


@pytest.fixture
def path(tmp_path):
    snapshots(tmp_path / "run.passlens", "earlier")
    return tmp_path / "run.passlens"


def test_a_new_recording_replaces_the_earlier_one_at_its_first_graph(path):
    path.chmod(0o600)
    with passlens.record(path):
        assert Recording(path).names() == ["earlier"]
        passlens.snapshot(MODULE, "first")
        assert Recording(path).names() == ["first"]
        passlens.snapshot(MODULE, "second")
    assert Recording(path).names() == ["first", "second"]
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(path.parent.iterdir()) == [path]


def test_a_script_that_fails_at_once(path, caplog):
    with pytest.raises(ImportError), passlens.record(path):
        raise ImportError
    assert "left as it was" in caplog.text
    caplog.clear()
    assert Recording(path).names() == ["earlier"]
    assert list(path.parent.iterdir()) == [path]


def test_a_kill(path):
    def die():
        with passlens.record(path):
            os.kill(os.getpid(), signal.SIGKILL)

    assert exit_code_of(die) == -signal.SIGKILL
    assert Recording(path).names() == ["earlier"]


@pytest.mark.parametrize(("extra_room", "stage"), [(-100, "earlier"), (20, "another")])
def test_a_full_disk_keeps_what_is_whole_and_lets_the_export_go_on(path, call, extra_room, stage):
    room = path.stat().st_size + extra_room

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        snapshots(path, "another", "lost", "also lost")

    assert exit_code_of(fill) == 0
    assert list(path.parent.iterdir()) == [path]
    steps = call("steps", path).stdout
    assert stage in steps
    assert "lost" not in steps


def test_a_read_only_folder(path):
    def refused():
        os.chdir(path.parent)
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        with pytest.raises(PermissionError, match=path.name):
            snapshots(path.name, "lost")

    path.chmod(0o666)
    path.parent.chmod(0o555)
    code = exit_code_of(refused)
    path.parent.chmod(0o755)
    assert code == 0
    assert Recording(path).names() == ["earlier"]
