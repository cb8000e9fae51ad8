"""Adds to an unpacked wheel what auditwheel leaves out: the desktop's common libraries, and the notices."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

# auditwheel expects these on every Linux, but a server or a container has none of them.
DESKTOP = re.compile(r"lib(X11|Xext|Xrender|ICE|SM|GL|glib-2\.0|gobject-2\.0|gthread-2\.0)\.so")
# These stay the system's. Python itself needs them, or the package manager does.
SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|z|expat)\.so")

PREFACE = """\
The wheel holds builds of the packages below. Only the names and search paths of their libraries are changed.
Each NAME.txt in this folder is the notice of one package. licenses/ has the texts that the notices refer to.
On {system}, `apt-get source NAME=VERSION` gives the source code of a package.
You may replace the shared libraries in passlens.libs with your own builds.
"""


def complete(bundle: Path, libraries: Path) -> None:
    binaries = [path for path in sorted(bundle.rglob("*")) if _is_binary(path)]
    needed = {
        name: Path(path)
        for name, path in re.findall(r"(\S+) => (/.+) \(0x", _output("ldd", *binaries))
        if not SYSTEM.match(name)
    }
    if shutil.which("strip"):
        _output("strip", *binaries)
    libraries.mkdir()
    for name, path in needed.items():
        if DESKTOP.match(name):
            shutil.copy(path, libraries / name)
    origins = bundle / "origins.txt"
    _write_notices(bundle / "notices", [*needed.values(), *map(Path, origins.read_text().splitlines())])
    origins.unlink()


def _is_binary(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(b"\x7fELF")


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _package_of(path: Path) -> str | None:
    """dpkg knows a file under one name, which is in /lib for some packages and in /usr/lib for others."""
    if not shutil.which("dpkg-query"):
        return None
    real = str(path.resolve())
    names = [real, real.removeprefix("/usr")]
    answer = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True, check=False)
    return answer.stdout.partition(": ")[0] or None


def _write_notices(folder: Path, files: list[Path]) -> None:
    (folder / "licenses").mkdir(parents=True)
    rows = set()
    for path in files:
        package = _package_of(path)
        if package is None:
            rows.add(f"{path.name}: not from a Debian package. Add its notice before you pass this wheel on.")
            continue
        name, version = _output("dpkg-query", "-Wf", "${source:Package} ${source:Version}", package).split()
        notice = Path("/usr/share/doc", package.partition(":")[0], "copyright")
        if not notice.exists():
            rows.add(
                f"{name}={version}: this system has no notice for it. Add one before you pass this wheel on."
            )
            continue
        rows.add(f"{name}={version}")
        shutil.copy(notice, folder / f"{name}.txt")
        for text in Path("/usr/share/common-licenses").iterdir():
            if f"common-licenses/{text.name}".encode() in notice.read_bytes():
                shutil.copy(text, folder / "licenses")
    system = platform.freedesktop_os_release().get("PRETTY_NAME", "Debian")
    (folder / "README.txt").write_text(PREFACE.format(system=system) + "\n".join(sorted(rows)) + "\n")
