"""What a strategy is given, and what it must do. `tests/unit/planning/test_contract.py` holds
every registered one to the same promises.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cqaal.planning.checks import Check, Checks
from cqaal.planning.context import PlanningContext
from cqaal.planning.estimates import Estimates
from cqaal.planning.jobs import Reason
from cqaal.planning.paper import Uncertainty
from cqaal.planning.round_budget import Choice, RoundBudget
from cqaal.quality.arrays import Flags, Floats


@dataclass(frozen=True, slots=True)
class Round:
    context: PlanningContext
    budget: RoundBudget
    checks: Checks
    rng: np.random.Generator
    money_in_all: float  # for this round and all later ones
    short_queues: bool  # a person who is at capacity will have room again soon

    def with_checks(self, choices: Iterable[Choice]) -> Iterator[Choice | Check]:
        """The choices, with the second opinions that fall due between them."""
        yield from self.checks.doubles()
        for choice in choices:
            yield choice
            yield from self.checks.after_label(choice.note, choice.person)


class Strategy(ABC):
    title: str  # in the pages
    why_note: Reason
    why_person: Reason

    @abstractmethod
    def plan(self, round_: Round) -> Iterator[Choice | Check]:
        """The round's jobs, the most useful first. Charge each to its budget, then yield it."""

    @abstractmethod
    def priorities(self, uncertainty: Uncertainty, chance: Floats) -> Floats:
        """(notes,): the highest are a large pool's shortlist. `chance` is uniform in 0 to 1."""

    @property
    def uses_the_learner(self) -> bool:
        return self.why_note is not Reason.RANDOM

    def suitable(self, estimates: Estimates) -> Flags:
        """(notes, people): who would get a note, given the room and the money."""
        return estimates.allowed

    def reasons(self, context: PlanningContext, choice: Choice) -> tuple[Reason, Reason]:
        """Why this note, and why this person."""
        why_note = self.why_note
        if context.features.labels is None and self.uses_the_learner:
            why_note = Reason.COLD_START
        return why_note, choice.exception or self.why_person
