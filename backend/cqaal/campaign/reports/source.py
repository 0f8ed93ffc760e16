"""What the reports need of the store. Long lists are cut into pages there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from cqaal.campaign.jobs import Purpose
from cqaal.campaign.records import (
    State,
)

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


@dataclass(frozen=True, slots=True)
class AssignmentFilter:
    """What is left empty does not narrow the list."""

    states: tuple[State, ...] = ()
    annotator: str | None = None
    purpose: Purpose | None = None
    round: int | None = None
    note_id: str | None = None
    withdrawn: bool = False


class Load(NamedTuple):
    """Open assignments."""

    jobs: int
    cost: float
    since: datetime
    last_key: int


class Labour(NamedTuple):
    """One person's finished jobs. `timed` of them have a time."""

    timed: int = 0
    raw_seconds: float = 0.0
    paid_seconds: float = 0.0


class Spell(NamedTuple):
    """The timed jobs that were submitted in Label Studio, or edited there, over some time."""

    jobs: int
    amount: float
    began: datetime | None


class Level(NamedTuple):
    """An expected entity F1 and its standard error, from 0 to 1."""

    mean: float
    spread: float


@dataclass(frozen=True, slots=True)
class Ability:
    overall: Level
    by_label: Mapping[str, Level]
    accepts_everything: bool


@dataclass(frozen=True, slots=True)
class Pair:
    """How two people agree on the notes that both labelled."""

    first: str
    second: str
    notes: int
    f1: float | None  # a percentage; None where neither marked anything
    kappa: float | None  # None where both gave every token the same one tag


@dataclass(frozen=True, slots=True)
class Confusion:
    """How often `marked` stood where `expected` was: in the trusted answer, or a colleague's.

    `None` is no entity, and the same label twice means other edges.
    """

    expected: str | None
    marked: str | None
    checked: bool  # against a trusted answer; between colleagues the order means nothing
    count: int
    note_key: int  # an example


@dataclass(frozen=True, slots=True)
class TeamReport:
    """What takes too long to work out while a page loads. The worker keeps it fresh."""

    computed: datetime
    abilities: Mapping[str, Ability]  # of those on whom there is evidence
    pairs: tuple[Pair, ...]
    confusions: tuple[Confusion, ...]
