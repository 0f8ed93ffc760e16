"""How long work reports how far it has come, without knowing who is watching."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


def unwatched(done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For a step that takes the whole from one share of its work to another."""
    return lambda done, total: progress(round(1000 * (start + (end - start) * done / total)), 1000)


def counted(items: Iterable[T], progress: Progress, total: int = 0) -> Iterator[T]:
    """The same items. A `total` of 0 is an unknown one."""
    for done, item in enumerate(items, 1):
        progress(done, total)
        yield item
