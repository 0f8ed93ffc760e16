"""Keeping the queues within the budget."""

import math
from collections.abc import Sequence
from datetime import datetime

from cqaal.domain.assignments import Assignment, State
from cqaal.domain.commitments import Commitments
from cqaal.planning.assessment import Prices
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import read_planning_input
from cqaal.store.repository import Repository

PILOT_SHARE = 0.25  # of the budget: the most that is committed until more than that is spent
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


def read_prices(repo: Repository) -> Prices:
    return Prices(read_planning_input(repo))


def reprice(repo: Repository, prices: Prices) -> None:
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
    covered = set(_commitments(repo, ()).take(assignments, most=math.inf))
    for assignment in assignments:
        if assignment not in covered:
            assignment.close(State.RELEASED, now)


def affordable(repo: Repository, planned: Sequence[Assignment]) -> list[Assignment]:
    """Those that may be added to the queues, in their order."""
    if (budget := repo.project.options.budget) is None:
        return list(planned)
    spent, assignments = repo.annotations.spent(), repo.assignments.open()
    most = max(PILOT_SHARE * budget, spent)
    taken = _commitments(repo, assignments).take(planned, most, is_pilot=not spent)
    if planned and not (taken or assignments):  # one note costs more than a whole pilot
        cheapest = min(planned, key=lambda each: each.estimated_cost)
        taken = _commitments(repo, ()).take([cheapest], math.inf)
    covered = set(taken)
    return [each for each in planned if each in covered]


def _commitments(repo: Repository, assignments: Sequence[Assignment]) -> Commitments:
    return Commitments(money_left(repo), repo.members().values(), assignments)
