"""Records a recipe's build with each cure as a step, reads what the recorder found, and adds the trials."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from passlens._cures import Cure
from passlens._fix.simulation import Execution
from passlens._fix.source import Block, Source
from passlens._fix.trials import Diagnosis, Trial
from passlens._recording import note_rewrite, recording, snapshot
from passlens._recording.findings import check_line, finding
from passlens._recording.outputs import verdict
from passlens._recording.settings import Settings

_FAULTS = ("runtime-failed", "runtime-mismatch", "buffer-start")


def record(start: Callable[[], tuple[Source, Execution]], samples: Any, path: Path) -> Path:
    """A build that throws is recorded too."""
    source, ahead = start()
    programs = {name: _after_each_cure(ahead, blocks) for name, blocks in source.methods.items()}
    with recording(path, Settings(run=True, samples=samples)), suppress(Exception):
        execution = start()[1]
        execution.names["backend_config"] = ahead.names["backend_config"]
        for name, blocks in source.methods.items():
            _run_method(execution, blocks, programs[name])
        for block in source.closing:
            execution.run([block])
            if block.cure:
                snapshot(execution.names["program" if block.step == "lowering" else "edge"], block.cure.kind)
    return path


def _after_each_cure(execution: Execution, blocks: list[Block]) -> list[tuple[str, Any]]:
    """A cure that changes the model's layers shows in a graph only if the model is exported after it."""
    if not any(each.cure and each.step == "model" and "quantize" in each.cure.kind for each in blocks):
        return []
    end, programs = [each.step for each in blocks].index("export"), []
    for block in blocks[:end]:
        execution.run([block])
        if block.step == "model":
            execution.run([each for each in blocks[: end + 1] if each.step in ("data", "export")])
            programs.append((block.cure.kind if block.cure else "quantize_", execution.names["program"]))
    return programs


def _run_method(execution: Execution, blocks: list[Block], programs: list[tuple[str, Any]]) -> None:
    names, labels, is_exported = execution.names, [], False
    for block in blocks:
        if programs and block.step == "model":
            continue
        execution.run([block])
        labels += [block.cure.kind] if block.cure else []
        is_exported |= block.step == "export"
        while is_exported and labels:
            snapshot(names["program"], labels.pop(0))
        for label, program in programs if block.step == "export" else ():
            note_rewrite(names["program"], program, label)
            names["program"] = program


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def _findings(path: Path) -> list[dict[str, Any]]:
    lines = list(_lines(path))
    errors = [{"rule": "pass-failed", **line["error"], "is_fault": True} for line in lines if "error" in line]
    return errors + [each for line in lines for each in line.get("findings", ())]


def diagnosis_in(path: Path) -> Diagnosis:
    found = _findings(path)
    faults = [each for each in found if each.get("is_fault") or each["rule"] in _FAULTS]
    others = (each for each in found if each not in faults and each["severity"] != "note")
    causes = tuple(each["message"].partition(". ")[0].rstrip(".") + "." for each in others)
    cures = [
        Cure(each["cure"]["kind"], each["cure"].get("arguments", {})) for each in faults if "cure" in each
    ]
    return Diagnosis(sorted({each["rule"] for each in faults}), cures, causes)


def cannot_run_in(path: Path) -> bool:
    return any(each["rule"] == "not-run" for each in _findings(path))


def completed(path: Path, trials: list[Trial], chosen: Trial, bound: float, inputs: dict[str, str]) -> str:
    """The recording's text with the trials, and with the accuracy. `inputs` names the samples, by method."""
    texts, lines = path.read_text(encoding="utf-8").splitlines(), list(_lines(path))
    texts = [text for text, line in zip(texts, lines, strict=True) if "trial" not in line]
    added = [json.dumps({"trial": each.as_json(chosen)}) for each in trials]
    tracks: dict[str, Any] = next((line["built"]["methods"] for line in lines if "built" in line), {})
    for method, score in chosen.figures.scores.items() if chosen.figures and tracks else ():
        track, is_good = tracks[method]["track"], bool(chosen.figures and chosen.figures.lowest >= bound)
        reason = f"Against the model, the program has {verdict.figures(score, inputs[method])}."
        added.append(json.dumps({"outputs": verdict.as_json(score), "track": track}))
        if not is_good:
            message = f"No program that fix built reaches {bound:.0f} dB. {reason}"
            found = finding("output-loss", "warning", message, "passlens knows no further cure.")
            added.append(json.dumps({"stage": "fix", "track": track, "findings": [found]}))
        reason += f" The bound is {bound:.0f} dB."
        added.append(check_line("accuracy", track, "passed" if is_good else "failed", score.samples, reason))
    texts[0] = json.dumps(lines[0] | {"asked": ["runtime", "accuracy"]})
    end = len(texts) - ("end" in lines[-1])
    return "\n".join([*texts[:end], *added, *texts[end:], ""])
