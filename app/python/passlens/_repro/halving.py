"""Searches for the fewest items that still fail."""

from collections.abc import Callable
from typing import TypeVar

_Item = TypeVar("_Item")


def halve(items: list[_Item], fails: Callable[[list[_Item]], bool]) -> list[_Item]:
    """All of `items` are known to fail. No single item can be left out of the result.

    Leaves out a half while that still fails. If the fault needs both halves, it goes on with quarters, and
    so on. The end is left out first, so the earlier of two faults is the one that stays.
    """
    passed: set[tuple[_Item, ...]] = set()
    size = (len(items) + 1) // 2
    while len(items) > 1:
        for end in range(len(items), 0, -size):
            rest = items[: max(end - size, 0)] + items[end:]
            if tuple(rest) not in passed and fails(rest):
                items, size = rest, min(size, (len(rest) + 1) // 2)
                break
            passed.add(tuple(rest))
        else:
            if size == 1:
                break
            size = (size + 1) // 2
    return items
