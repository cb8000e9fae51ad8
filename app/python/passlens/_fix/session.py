"""One run of `fix`, from the build that a script made to the files that it hands back."""

import gc
import math
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from passlens._fix import Fixed, Options, recording, report
from passlens._fix.bench import RealBench
from passlens._fix.build import Build
from passlens._fix.outputs import Outputs
from passlens._fix.search import Search
from passlens._fix.source import DROP_QUANTIZATION
from passlens._fix.trials import Dropped, OutOfTime, Trial
from passlens._recording.findings import counted


def fix_build(build: Build, options: Options, outputs: Outputs, script_seconds: float) -> Fixed:
    started = time.monotonic()
    _import_what_candidates_need()
    with tempfile.TemporaryDirectory(prefix="passlens-") as name:
        session = _Session(build, options, outputs, Path(name), max(600, 20 * script_seconds))
        gc.collect()
        gc.freeze()  # or each child would copy all pages that hold objects
        try:
            return session.run(started + (options.seconds or math.inf))
        finally:
            gc.unfreeze()


def _import_what_candidates_need() -> None:
    """Once here, and not in each child."""
    import executorch.backends.xnnpack.quantizer.xnnpack_quantizer
    import executorch.kernels.quantized
    import executorch.runtime  # noqa: F401
    import torchao.quantization.pt2e.quantize_pt2e  # noqa: F401


def _say(text: str) -> None:
    """Standard output belongs to the script."""
    print(text, file=sys.stderr, flush=True)


class _Session:
    def __init__(
        self, build: Build, options: Options, outputs: Outputs, folder: Path, seconds: float
    ) -> None:
        self._options, self._outputs, self._build = options, outputs, build
        self._bench = RealBench(build, options.samples, folder, seconds=seconds, measure=options.measure)
        if build.fallback and build.built:
            try:
                self._bench.unjudged(())
            except Dropped:
                (folder := folder / "edited").mkdir()
                self._build = build.fallback
                self._bench = RealBench(
                    self._build, options.samples, folder, seconds=seconds, measure=options.measure
                )
        build.built = self._build.built = None
        self._written: Trial | None = None
        self._search = Search(
            self._bench, min_sqnr=options.min_sqnr, prefers_size=options.prefer == "size", on_trial=self._show
        )

    def run(self, deadline: float) -> Fixed:
        search, bench, outputs = self._search, self._bench, self._outputs
        _say("\n".join(["", *(f"passlens: {each}" for each in self._build.notes)]))
        _say(f"passlens: trying cures. Ctrl+C stops, and keeps the best program so far.\n\n{report.HEADING}")
        search.start()
        bench.deadline = deadline
        try:
            search.run()
        except OutOfTime:
            _say("\npasslens: the time is up.")
        except KeyboardInterrupt:
            _say("\npasslens: interrupted.")
        bench.deadline = math.inf
        self._write_program()
        _say("\npasslens: recording the best program. Ctrl+C skips that.")
        is_recorded, unmended = False, tuple[str, ...]()
        with suppress(KeyboardInterrupt, Dropped):
            search.confirm()
            inputs = {name: self._inputs(name) for name in self._build.methods}
            path = bench.recorded(search.best.recipe)
            outputs.write(
                recording.completed(path, search.trials, search.best, search.bound, inputs), outputs.recording
            )
            is_recorded, unmended = True, recording.diagnosis_in(path).others
        written = [*self._write_program(), *[outputs.recording] * is_recorded]
        _say("\n".join(["", *report.summary(search.trials, search.best), *self._caveats()]))
        for cause in unmended:
            _say(f"Not mended: {cause} `passlens-cli explain {outputs.name(outputs.recording)}` has advice.")
        if written:
            _say(f"Wrote {', '.join(str(outputs.name(each)) for each in written)}.")
        program, source = (outputs.program, outputs.source) if search.best.figures else (None, None)
        trials = [each.as_json(search.best) for each in search.trials]
        return Fixed(program, source, outputs.recording if is_recorded else None, search.meets_bound, trials)

    def _show(self, trial: Trial) -> None:
        _say(report.row(trial, is_first=trial is self._search.trials[0]))
        if trial.figures and not trial.is_kept:
            self._bench.discard(trial.figures)

    def _write_program(self) -> list[Path]:
        best, outputs = self._search.best, self._outputs
        if best.figures is None:
            return []
        source = self._bench.source(best.recipe)
        weights = list(best.figures.file.parent.glob("*.ptd"))
        copies = {outputs.program: best.figures.file}
        for file in weights:
            copies[outputs.weights if len(weights) == 1 else outputs.weights.with_suffix(f".{file.name}")] = (
                file
            )
        copies |= {outputs.data: self._bench.data_file} if source.mentions("__file__") else {}
        if best is not self._written:
            for target, file in copies.items():
                outputs.copy(file, target)
            outputs.write(source.text(), outputs.source)
        self._written = best
        return [*copies, outputs.source]

    def _inputs(self, name: str) -> str:
        """What a method's accuracy was measured on."""
        reference, best = self._bench.references[name], self._search.best
        if not reference.has_held_out or best.figures is None:
            return "one input"
        count = counted(best.figures.scores[name].samples, "sample")
        is_own = self._build.methods[name].calibration and DROP_QUANTIZATION not in best.recipe
        return count if is_own else f"{count} that fix held out"

    def _caveats(self) -> list[str]:
        search, bench, lines = self._search, self._bench, list[str]()
        if (figures := search.best.figures) is None:
            return lines
        inputs = " and ".join(dict.fromkeys(map(self._inputs, self._build.methods)))
        advice = " Give more with --samples." if "one input" in inputs else ""
        lines.append(f"Accuracy is the SQNR against the model, on {inputs}.{advice}")
        if not bench.runs_here:
            lines.append("The program cannot run here, so its accuracy is that of its graph in PyTorch.")
        if self._options.measure:
            lines.append("Times are those that the --measure command printed.")
        elif bench.runs_here:
            lines.append("Times are this machine's, on one thread. --measure times a device instead.")
        if figures.lowest < search.bound:
            lines.append(
                f"It has only {figures.lowest:.0f} dB, and misses the bound of {search.bound:.0f} dB."
            )
        if search.faults:
            lines.append(f"The recording still has a finding of {' and of '.join(search.faults)}.")
        return lines
