"""Finds the conditions on a call's arguments that tell its templates apart.

A test is written `1other:rank>2`: the argument's position and name, and something that is true of it. A final
`?` says that it also holds when the call leaves the argument out. engine/prediction/conditions.cpp reads it.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .calls import Call

# Where several tests separate the samples equally well, the one of the earliest kind is the likeliest cause.
KINDS = ["none", "=", "tensor", "sums", "dtype", "shape", "len", "rank", "bool", "float", "contiguous"]
KINDS += ["grad", "ones", "zeros", "#", "negative", "single"]
USUAL_WEIGHT = 4


def facts(value: Any, result: Any) -> Iterator[str]:
    if value is None:
        yield "none"
    elif isinstance(value, torch.Tensor):
        yield "tensor"
        yield from (f"rank>{rank}" for rank in range(min(value.dim(), 5)))
        tests = {"float": value.is_floating_point(), "bool": value.dtype == torch.bool}
        tests |= {
            "contiguous": value.is_contiguous(),
            "grad": value.requires_grad,
            "single": value.shape[:1] == (1,),
        }
        if isinstance(result, torch.Tensor):
            tests |= {"shape": value.shape == result.shape, "dtype": value.dtype == result.dtype}
        yield from (name for name, holds in tests.items() if holds)
    elif isinstance(value, list | tuple):
        yield from (f"len>{length}" for length in range(min(len(value), 6)))
        if value and all(isinstance(item, int) for item in value):
            tests = {"ones": set(value) == {1}, "zeros": set(value) == {0}, "negative": min(value) < 0}
            yield from (name for name, holds in tests.items() if holds)
    elif isinstance(value, bool):
        yield from ["=True"] * value
    elif isinstance(value, str):
        yield from [f"={value}"] * value.isidentifier()
        # An einsum with an index that is in one operand and nowhere else.
        yield from ["sums"] * (
            "->" in value and any(value.count(each) == 1 for each in value if each.isalpha())
        )
    elif isinstance(value, int | float):
        yield from [f"#{value:g}"] * (value in (-2, -1, 0, 0.5, 1, 2, 3) or math.isinf(value))


def tests_passed(call: Call) -> frozenset[str]:
    result = next(iter(tree_leaves(call.result)), None)
    passed = set()
    for key, declared, value in call.arguments():
        if (
            declared.name in ("device", "layout", "pin_memory", "dim", "dim0", "dim1", "dim2")
            and value is not None
        ):
            continue
        if declared.name in ("dtype", "memory_format") and isinstance(value, int):
            continue
        by_default = set(facts(declared.default_value, None)) if declared.has_default_value() else set()
        passed |= {f"{key}:{fact}{'?' * (fact in by_default)}" for fact in facts(value, result)}
    return frozenset(passed)


@dataclass(frozen=True)
class Case:
    tests: frozenset[str]
    behaviour: Hashable  # equal for templates that every partitioner treats alike
    template: str
    is_usual: bool


def weights(cases: list[Case]) -> Counter[Hashable]:
    counts: Counter[Hashable] = Counter()
    for case in cases:
        counts[case.behaviour] += USUAL_WEIGHT if case.is_usual else 1
    return counts


def disorder(cases: list[Case]) -> float:
    counts = weights(cases)
    return sum(count * math.log(counts.total() / count) for count in counts.values())


def likelihood(test: str) -> int:
    return next(index for index, kind in enumerate(KINDS) if test.partition(":")[2].startswith(kind))


def without_needless_tests(cases: list[Case]) -> list[Case]:
    """Drops each kind of test that the others make up for in no more rows, the least likely first."""

    def family(test: str) -> tuple[int, str]:
        return likelihood(test), test.partition(":")[0]

    def confusion(cases: list[Case]) -> float:
        alike: dict[frozenset[str], list[Case]] = {}
        for case in cases:
            alike.setdefault(case.tests, []).append(case)
        return round(sum(map(disorder, alike.values())), 6)

    for unwanted in sorted({family(test) for case in cases for test in case.tests}, reverse=True):
        fewer = [
            replace(case, tests=frozenset(t for t in case.tests if family(t) != unwanted)) for case in cases
        ]
        if confusion(fewer) == confusion(cases) and len(list(rows(fewer))) <= len(list(rows(cases))):
            cases = fewer
    return cases


def rows(cases: list[Case], conditions: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Conditions and templates, of which the first that holds applies: the leaves of a decision tree.

    A template starts with `~` where no test tells the samples apart, and it is only the most common one.
    """

    def halves(test: str) -> list[list[Case]]:
        return [[case for case in cases if (test in case.tests) == holds] for holds in (True, False)]

    tests = sorted(test for test in frozenset.union(*(case.tests for case in cases)) if all(halves(test)))
    behaviours = weights(cases)
    if len(behaviours) > 1 and tests:
        best = min(tests, key=lambda test: (round(sum(map(disorder, halves(test))), 6), likelihood(test)))
        passing, failing = halves(best)
        yield from rows(passing, (*conditions, best))
        yield from rows(failing, conditions)
        return
    common = behaviours.most_common(1)[0][0]
    template = min((case.template for case in cases if case.behaviour == common), key=lambda t: (len(t), t))
    yield " ".join(conditions), "~" * (len(behaviours) > 1) + template
