"""Long lists, cut into pages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
PAGE_SIZE = 25


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    rows: Sequence[T]
    number: int  # from 1
    total: int  # rows, on all pages

    @classmethod
    def cut(cls, rows: Sequence[T], number: int) -> "Page[T]":
        number, offset = nearest_page(number, len(rows))
        return cls(rows[offset : offset + PAGE_SIZE], number, len(rows))

    @property
    def last(self) -> int:
        return nearest_page(self.total, self.total)[0]


def nearest_page(number: int, total: int) -> tuple[int, int]:
    """The number of the nearest page that exists, and how many rows come before it."""
    number = max(min(number, math.ceil(total / PAGE_SIZE)), 1)
    return number, (number - 1) * PAGE_SIZE
