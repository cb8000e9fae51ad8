"""Whatever goes wrong in a save, the file that was there stays whole."""

import os
import resource
import signal
import subprocess
import zipfile

import pytest

EARLIER = b"earlier work"
RUN = ["model.pt2", "--passes", "replace-arange-args"]
WRITERS = {
    "model.pt2": ["run", *RUN, "-o"],  # over the open file
    "out.pt2": ["run", *RUN, "-o"],
    "out.svg": ["render", *RUN, "-o"],
    "out.dot": ["render", *RUN, "-o"],
    "out.html": ["run", *RUN, "--report"],
    "out.eeto": ["spec", "encode", "--chipset", "E9965", "-o"],
}
# Root may write anywhere, until it gives that up.
AS_A_USER = (
    ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.fixture(params=WRITERS)
def target(request, tmp_path, rotary):
    path = tmp_path / request.param
    path.write_bytes(EARLIER)
    (tmp_path / "model.pt2").write_bytes(rotary.read_bytes())
    return path


@pytest.fixture
def save(cli, target):
    def run(*prefix, name=target.name, **options):
        command = [*prefix, cli, *WRITERS[target.name], name]
        return subprocess.run(
            command, cwd=target.parent, capture_output=True, text=True, check=False, **options
        )

    return run


def test_a_full_disk(save, target):
    before = contents(target.parent)
    done = save(preexec_fn=little_room, restore_signals=False)  # Python ignores SIGXFSZ, so the write fails
    assert done.returncode == 2
    assert f"{target.name}: cannot save" in done.stderr
    assert "File too large" in done.stderr
    assert contents(target.parent) == before


def test_a_kill_in_mid_save(save, target):
    before = contents(target.parent)
    assert save(preexec_fn=little_room).returncode == -signal.SIGXFSZ
    after = contents(target.parent)
    assert {name: data for name, data in after.items() if not name.startswith(".passlens-")} == before
    assert save().returncode == 0
    assert target.read_bytes() != before[target.name]


@pytest.mark.parametrize(("locked", "cause"), [("folder", "Permission denied"), ("file", "read-only")])
def test_a_read_only_place(save, target, locked, cause):
    before = contents(target.parent)
    (target.parent if locked == "folder" else target).chmod(0o555)
    done = save(*AS_A_USER)
    target.parent.chmod(0o755)
    assert done.returncode == 2
    assert f"{target.name}: cannot save" in done.stderr
    assert cause in done.stderr
    assert contents(target.parent) == before


def test_a_link_and_permissions_are_kept(save, target):
    real = target.rename(target.with_name("real"))
    real.chmod(0o600)
    before = real.read_bytes()
    target.symlink_to(real)
    assert save().returncode == 0
    assert target.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert real.read_bytes() != before


def test_a_report_does_not_overwrite_its_model(call, rotary, tmp_path):
    model = tmp_path / "model.pt2"
    model.write_bytes(rotary.read_bytes())
    assert "would overwrite" in call("diff", rotary, model, "--report", model, code=2).stderr
    assert model.read_bytes() == rotary.read_bytes()


def test_a_dangling_link_is_followed(save, target):
    link = target.with_name("link" + target.suffix)
    link.symlink_to("new" + target.suffix)
    assert save(name=link.name).returncode == 0
    assert link.is_symlink()
    assert link.stat().st_size > 0


def test_an_empty_name_is_refused(save):
    done = save(name="")
    assert done.returncode == 2
    assert "empty" in done.stderr


def test_ctrl_c_leaves_nothing_behind(cli, rotary, tmp_path):
    model = tmp_path / "model.pt2"
    model.write_bytes(rotary.read_bytes())
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr(archive.namelist()[0].split("/")[0] + "/extra/large", bytes(200 << 20))
    (tmp_path / "out.pt2").write_bytes(EARLIER)
    with subprocess.Popen(
        [cli, "run", *RUN, "-o", "out.pt2"],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        while process.poll() is None and not list(tmp_path.glob(".passlens-*")):
            pass
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.pt2", "out.pt2"]
