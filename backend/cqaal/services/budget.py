"""Keeping the queues within the budget, although what work will cost is only an estimate."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from cqaal.domain.assignments import Assignment, State
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import read_planning_input
from cqaal.store.repository import Repository

if TYPE_CHECKING:
    from cqaal.planning.assessment import Prices

PILOT_SHARE = 0.25  # of the budget: the most that is committed until more than that is spent
_SLOWEST = 2.0  # money is kept free for hourly work to take this many times its estimate
_ROUNDING = 1e-9


def money_left(repo: Repository) -> float:
    """The budget, less what is spent."""
    budget = repo.project.options.budget
    return math.inf if budget is None else budget - repo.annotations.spent() + _ROUNDING


def review_queues(context: ProjectContext) -> None:
    """Price the open assignments again, and take back what the budget no longer covers."""
    with context.reading() as repo:
        prices = read_prices(repo) if repo.assignments.open() else None
    if prices:
        with context.writing() as repo:
            reprice(repo, prices)
            trim(repo, context.now())


def read_prices(repo: Repository) -> "Prices":
    from cqaal.planning.assessment import Prices

    return Prices(read_planning_input(repo))


def reprice(repo: Repository, prices: "Prices") -> None:
    """Follow rates and pace. The planner's estimate knows more of the note, so it is scaled."""
    assignments, members = repo.assignments.open(), repo.members()
    notes = repo.notes.by_keys({each.note_key for each in assignments})
    for each in assignments:
        if member := members.get(each.annotator):
            terms = member.annotator()
            usual = prices.of(notes[each.note_key].text, terms)
            if usual != each.usual_cost:
                is_scaled = each.usual_cost and terms.per_task is None
                scale = each.estimated_cost / (each.usual_cost or 1) if is_scaled else 1
                each.estimated_cost, each.usual_cost = scale * usual, usual


def trim(repo: Repository, now: datetime) -> None:
    """Take back the ends of the queues, and at the budget's end their first tasks too."""
    assignments = repo.assignments.open()
    covered = set(_Commitments(repo, ()).take(assignments, most=math.inf))
    for assignment in assignments:
        if assignment not in covered:
            assignment.close(State.RELEASED, now)


def affordable(repo: Repository, planned: Sequence[Assignment]) -> list[Assignment]:
    """Those that may be added to the queues, in their order."""
    budget, spent = repo.project.options.budget, repo.annotations.spent()
    if budget is None:
        return list(planned)
    assignments = repo.assignments.open()
    most = max(PILOT_SHARE * budget, spent)
    taken = _Commitments(repo, assignments).take(planned, most, is_pilot=not spent)
    if planned and not (taken or assignments):  # one note costs more than a whole pilot
        cheapest = min(planned, key=lambda each: each.estimated_cost)
        taken = _Commitments(repo, ()).take([cheapest], math.inf)
    return sorted(taken, key=planned.index)


class _Commitments:
    def __init__(self, repo: Repository, assignments: Sequence[Assignment]) -> None:
        self._left = money_left(repo)
        self._hourly = {
            name for name, member in repo.members().items() if member.annotator().per_task is None
        }
        self._lengths = Counter(each.annotator for each in assignments)
        self._estimated = math.fsum(each.estimated_cost for each in assignments)
        self._at_worst = math.fsum(map(self._worst, assignments))

    def take(
        self, assignments: Sequence[Assignment], most: float, *, is_pilot: bool = False
    ) -> list[Assignment]:
        """Everyone's first task, then everyone's second, and so on, while the money lasts."""
        taken = []
        for each in self._in_turn(assignments):
            estimated, at_worst = (
                self._estimated + each.estimated_cost,
                self._at_worst + self._worst(each),
            )
            is_cautious = estimated <= most and at_worst <= self._left
            # Nobody waits for a colleague's estimate to come true, and a manager's choice stands.
            is_exempt = each.assigned_by or not (is_pilot or self._lengths[each.annotator])
            if is_cautious or (is_exempt and estimated <= self._left) or not each.estimated_cost:
                self._estimated, self._at_worst = estimated, at_worst
                self._lengths[each.annotator] += 1
                taken.append(each)
        return taken

    def _in_turn(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        lengths, places = self._lengths.copy(), {}
        for each in assignments:
            places[each] = each.state is State.PROPOSED, lengths[each.annotator]
            lengths[each.annotator] += 1
        return sorted(assignments, key=places.__getitem__)

    def _worst(self, assignment: Assignment) -> float:
        return assignment.estimated_cost * (_SLOWEST if assignment.annotator in self._hourly else 1)
