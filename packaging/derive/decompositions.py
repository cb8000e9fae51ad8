"""Writes a table from the installed ExecuTorch: `python decompositions.py > decompositions.tsv`.

It lowers a few thousand sample calls, which takes about ten minutes, and needs the package `expecttest`.
"""

import itertools
import sys
from collections.abc import Iterator

import torch
from decomposition.calls import Call, is_composite, sample_calls
from decomposition.conditions import Case, rows, tests_passed, without_needless_tests
from decomposition.templates import TABLES, behaviour, is_risky, lowered, tensors_in
from executorch.exir.tracer import _default_decomposition_table
from targets import operators, version
from torch._ops import OpOverload

CALLS_PER_OPERATOR = 9  # besides the usual ones
RARE = ("linalg_", "fft", "loss", "entropy", "quantile", "gradient", "trapez", "histogram", "cov", "backward")
BATCH = 32
# ExecuTorch removes these where they change nothing.
SOMETIMES_REMOVED = ["aten._to_copy.default", "aten.slice_copy.Tensor", "aten.lift_fresh_copy.default"]


# A sample has to yield a tensor.
WITHOUT_TENSORS = {"aten.item.default": "aten._local_scalar_dense.default($0self) > 0"}


def changing_operators() -> list[OpOverload]:
    """Those that may not reach the edge dialect as they are. One in place follows its pure twin."""
    table = _default_decomposition_table()
    return [
        operator
        for operator in operators("aten")
        if operator in table
        or is_composite(operator)
        or operator.is_view
        or str(operator) in SOMETIMES_REMOVED
        if not operator._schema.is_mutable and not str(operator).startswith("aten.sym_")
    ]


def varied(calls: list[Call]) -> list[Call]:
    """The usual calls, and then always the one that is least like those that are chosen already."""
    distinct = {tests_passed(call): call for call in sorted(calls, key=lambda call: call.is_usual)}
    chosen = [tests for tests, call in distinct.items() if call.is_usual] or list(distinct)[:1]
    is_rare = any(word in str(calls[:1] and calls[0].operator) for word in RARE)
    for _ in range(min(2 if is_rare else CALLS_PER_OPERATOR, len(distinct) - len(chosen))):
        chosen.append(max(distinct, key=lambda tests: min(len(tests ^ other) for other in chosen)))
    return [distinct[tests] for tests in chosen]


def is_telling(call: Call) -> bool:
    """A list needs two items to show which of its nodes the items share."""
    return len(tensors_in(call.result)) > isinstance(call.result, list)


def cases(calls: list[Call], kept_whole: list[OpOverload]) -> Iterator[tuple[OpOverload, Case]]:
    safe: list[Call] = []
    risky: dict[OpOverload, list[Call]] = {}
    for call in calls:
        (risky.setdefault(call.operator, []) if is_risky(call) else safe).append(call)
    batches = [safe[start : start + BATCH] for start in range(0, len(safe), BATCH)]
    batches += [each[:2] for each in risky.values()]
    for number, batch in enumerate(batches):
        print(f"Batch {number} of {len(batches)}", end="\r", file=sys.stderr)
        for call, template in zip(batch, lowered(batch, kept_whole), strict=True):
            if template:
                yield call.operator, Case(tests_passed(call), behaviour(template), template, call.is_usual)


def main() -> None:
    samples = sample_calls(changing_operators())
    calls = [call for each in samples.values() for call in varied(list(filter(is_telling, each)))]
    # What Samsung has always kept whole stays whole inside other templates. Its own is for the other targets.
    names = [row.split()[0] for row in (TABLES / "enn-1.4.tsv").read_text().splitlines() if "whole" in row]
    whole = [operator for operator in operators("aten") if str(operator) in names]
    found: dict[OpOverload, list[Case]] = {operator: [] for operator in samples}
    for operator, case in itertools.chain(
        cases([call for call in calls if call.operator not in whole], whole),
        cases([call for call in calls if call.operator in whole], []),
    ):
        found[operator].append(case)

    print(
        f"# ExecuTorch {version()} with PyTorch {torch.__version__}. Operator, conditions, template:", end=" "
    )
    print("see decomposition/conditions.py and decomposition/templates.py. A template of ? is not known.")
    for operator in sorted(found, key=str):
        unsampled = [("", WITHOUT_TENSORS.get(str(operator), "?"))]
        for conditions, template in (
            rows(without_needless_tests(found[operator])) if found[operator] else unsampled
        ):
            print(operator, conditions, template, sep="\t")


if __name__ == "__main__":
    main()
