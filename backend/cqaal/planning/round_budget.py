"""The limits that every strategy keeps: money, capacities, the round's size and fair shares."""

import math
from typing import NamedTuple

import numpy as np

from cqaal.planning.jobs import Reason
from cqaal.quality.arrays import Flags, Floats


class Choice(NamedTuple):
    """One note for one person, both by index."""

    note: int
    person: int
    score: float  # what the strategy ranked by
    tied: bool  # another person scored the same, so the tie-break chose
    merit: float  # of the note, whoever labels it
    scores: Floats  # (people,): the score that each would have had
    exception: Reason | None  # why it is not the strategy's first choice of person


class RoundBudget:
    """What a round may still hand out. Strategies draw it down with `charge`.

    `free_slots` is how many more jobs each person may take, and `assigned` how many each had.
    """

    def __init__(
        self,
        people: int,
        *,
        jobs: float = math.inf,
        money: float = math.inf,
        free_slots: Floats | None = None,
        assigned: Floats | None = None,
        minimum_share: float = 0.0,
    ) -> None:
        self.jobs = jobs
        self.free_slots = (
            np.full(people, math.inf) if free_slots is None else free_slots.astype(float)
        )
        self.assigned = np.zeros(people) if assigned is None else assigned.astype(float)
        self._minimum_share = minimum_share
        self._limit = money
        self.spent = 0.0

    @property
    def money(self) -> float:
        return self._limit - self.spent

    @property
    def is_open(self) -> bool:
        return self.jobs >= 1 and bool((self.free_slots >= 1).any())

    def able(self, cost: Floats) -> Flags:
        """Who can take a job at this cost, for (people,) or (notes, people)."""
        return (self.free_slots >= 1) & (self.spent + cost <= self._limit) & (self.jobs >= 1)

    def owed(self, able: Flags) -> int | None:
        """Who among these is furthest below the minimum share, if anyone is."""
        if not self._minimum_share:
            return None
        behind = able & (self.assigned < self._minimum_share * (self.assigned.sum() + 1))
        return int(np.where(behind, self.assigned, math.inf).argmin()) if behind.any() else None

    def charge(self, person: int, cost: float) -> None:
        self.spent += float(cost)
        self.jobs -= 1
        self.free_slots[person] -= 1
        self.assigned[person] += 1
