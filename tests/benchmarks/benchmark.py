"""Measures passlens beside PyTorch and Netron. Run it through `packaging/bootstrap benchmark`."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
PASSES = ("--passes", "replace-arange-args")


def once(*command, codes=(0,)):
    """Seconds, peak MiB and output of a process."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in codes:
        sys.exit(f"{command} failed: {output}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def typical(*command, runs=7):
    """The median of the seconds and of the peak MiB. The command's last word is the file that it writes."""
    results = []
    for _ in range(runs):
        results.append(once(*command))
        command[-1].unlink()
    return tuple(statistics.median(result[part] for result in results) for part in (0, 1))


def peer(*arguments):
    _, memory, output = once(sys.executable, HERE / "peers.py", *arguments)
    return float(output.split()[-1]), memory


def make(function, *arguments):
    """Calls models.py in another process: a child's peak memory is never less than its parent's."""
    values = ", ".join(f"Path({str(each)!r})" if isinstance(each, Path) else repr(each) for each in arguments)
    code = f"from pathlib import Path; import models; models.{function}({values})"
    subprocess.run([sys.executable, "-c", code], cwd=HERE, check=True)


def p95(times):
    return sorted(times)[math.ceil(0.95 * len(times)) - 1]


class Benchmark:
    """Each measuring method yields rows, as (what, result)."""

    def __init__(self, build, scratch, model):
        self.build, self.scratch, self.model = build, scratch, model
        self.launch = self.time_launch(model)
        self.save = self.time_save(model)

    def time_launch(self, model, runs=7):
        return typical(
            self.build / "bin/passlens", model, *PASSES, "--screenshot", self.scratch / "out.png", runs=runs
        )

    def time_save(self, model, runs=7):
        return typical(
            self.build / "bin/passlens-cli", "run", model, *PASSES, "-o", self.scratch / "out.pt2", runs=runs
        )

    def own(self):
        yield "Launch to a screenshot, with the findings", f"{self.launch[0]:.2f} s"
        yield "Headless load, pass and save", f"{self.save[0]:.3f} s, {self.save[1]:.0f} MiB"
        times = json.loads(once(self.build / "tests/bench_window", self.model)[2])
        yield "From opening to the first picture", f"{statistics.median(times['first_picture']):.0f} ms"
        self.unfolded = self.launch[0] + times["unfold"][0] / 1000
        yield "Unfold everything", f"{times['unfold'][0]:.0f} ms"
        for key, what in (("step", "A step"), ("fold", "A fold"), ("search", "A search keystroke")):
            both = [f"{p95(each):.0f} ms" for each in (times[key], times[key + "_unfolded"]) if each]
            yield f"{what}: folded, all unfolded", ", ".join(both) or "the pass changes nothing"
        if times["line"]:
            yield "From a source line to its nodes", f"{p95(times['line']):.0f} ms"
        pans = {
            key.removeprefix("pan_at_"): p95(frames) for key, frames in times.items() if key.startswith("pan")
        }
        worst = max(pans, key=pans.get)
        yield "A frame while panning, at the slowest zoom", f"{pans[worst]:.1f} ms at {worst}%"
        yield "A frame while zooming", f"{p95(times['zoom']):.1f} ms"

    def compare(self):
        renamed = self.scratch / "renamed.pt2"
        make("renamed_and_rewritten", self.model, renamed)
        command = (self.build / "bin/passlens-cli", "diff", self.model, renamed)
        seconds = statistics.median(once(*command, codes=(1,))[0] for _ in range(7))
        yield "Compare with a renamed and rewritten copy", f"{seconds:.2f} s"

    def check(self):
        times = []
        for target in ("enn", "qnn", "static"):
            command = (self.build / "bin/passlens-cli", "check", self.model, "--target", target, "--json")
            times.append(statistics.median(once(*command, codes=(0, 1))[0] for _ in range(7)))

        yield "Check: `enn`, `qnn`, `static`", ", ".join(f"{each:.2f} s" for each in times)

    def pytorch(self):
        seconds, memory = peer("pytorch", self.model, self.scratch / "torch.pt2")
        yield "PyTorch's load and save", f"{seconds:.1f} s, {memory:.0f} MiB"
        yield "Times as fast as PyTorch", f"{seconds / self.save[0]:.0f}"

    def netron(self):
        seconds, _ = peer("netron", self.model)
        over, seconds = ("over ", 180) if math.isinf(seconds) else ("", seconds)
        yield "Netron, until drawn", f"{over}{seconds:.0f} s"
        ratios = f"{over}{seconds / self.launch[0]:.0f}, {over}{seconds / self.unfolded:.0f}"
        yield "Times as fast as Netron: folded, all unfolded", ratios

    def scale(self):
        large = self.scratch / "large.pt2"
        make("repeated", self.model, large, 10)
        for what, base, result in (
            ("launch", self.launch, self.time_launch(large, runs=3)),
            ("headless", self.save, self.time_save(large, runs=3)),
        ):
            ratios = f"{result[0] / base[0]:.1f}, {result[1] / base[1]:.1f}"
            yield f"Ten times the nodes, {what}: times the time, the memory", ratios

    def weights(self):
        heavy = self.scratch / "heavy.pt2"
        make("with_weights", self.model, heavy, 8)
        os.sync()
        yield "With 8 GiB of weights: launch", f"{self.time_launch(heavy)[0]:.2f} s"
        seconds, memory = self.time_save(heavy, runs=1)
        yield "With 8 GiB of weights: headless", f"{seconds:.0f} s, {memory:.0f} MiB"


def main():
    parts = ["own", "compare", "check", "pytorch", "netron", "scale", "weights"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("models", type=Path, nargs="*", help="by default, two are exported")
    parser.add_argument("--skip", action="append", default=[], choices=parts[1:])
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        if not options.models:
            make("export_defaults", Path(folder))
        models = [model.resolve() for model in options.models or sorted(Path(folder).glob("*.pt2"))]
        table = {}
        for model in models:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark = Benchmark(options.build, Path(scratch), model)
                for part in (part for part in parts if part not in options.skip):
                    for what, result in getattr(benchmark, part)():
                        print(f"{model.stem}: {what}: {result}", file=sys.stderr)
                        table.setdefault(what, []).append(result)

    print("| | " + " | ".join(f"`{model.stem}`" for model in models) + " |")
    print("|---" * (len(models) + 1) + "|")
    for what, results in table.items():
        print(f"| {what} | " + " | ".join(results) + " |")


if __name__ == "__main__":
    main()
