"""Keeping the queues within the budget."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median

from cqaal.domain.assignments import Assignment, State
from cqaal.domain.commitments import ROUNDING, Commitments, within_budget
from cqaal.domain.notes import Note
from cqaal.planning.assessment import Prices
from cqaal.planning.jobs import PlanningInput
from cqaal.planning.reserve import Reserve, reserve_for
from cqaal.planning.team import Team
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import read_planning_input
from cqaal.store.repository import Repository

_PRICED_NOTES = 100


def money_left(repo: Repository) -> float:
    """The budget, less what is spent."""
    budget = repo.project.options.budget
    return math.inf if budget is None else budget - repo.annotations.spent() + ROUNDING


def paid_team(repo: Repository) -> Team:
    """The people who are not away. A model's work is a small share, and nearly free."""
    present = [each for each in repo.members().values() if not (each.away or each.is_model)]
    people, reviewers = (
        tuple(each.annotator() for each in present if each.reviewer is reviews)
        for reviews in (False, True)
    )
    return Team(people, repo.project.options.budget, repo.project.options.currency, reviewers)


def read_reserve(repo: Repository, prices: Prices, team: Team) -> Reserve:
    """What is still set aside: nothing for gold once it is drawn, and less for each review."""
    wanted = repo.project.options.gold_notes
    if team.budget is None or not (wanted or team.reviewers):
        return Reserve()
    counts, tallies = repo.notes.counts(), repo.annotations.tallies()
    seconds = prices.usual_seconds([note.text for note in repo.notes.sample(_PRICED_NOTES)])
    reserve = reserve_for(team, wanted, counts.to_label + counts.annotated, seconds)
    if counts.gold or counts.evaluation:
        reserve = Reserve(review=reserve.review)
    paid = sum(tallies[each.name].amount for each in team.reviewers if each.name in tallies)
    return replace(reserve, review=max(reserve.review - paid, 0))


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


def rough_prices(repo: Repository, note: Note) -> dict[str, float]:
    """What the note would cost each person, for a page, which has no time for `read_prices`."""
    taken = [
        each.paid_seconds for each in repo.annotations.of_notes([note.key]) if each.paid_seconds
    ]
    seconds = median(taken) if taken else Prices(PlanningInput(())).seconds(note.text)
    return {name: each.annotator().price(seconds) for name, each in repo.people().items()}


def usual_prices(repo: Repository) -> list[float]:
    """The same for a note of the usual length, if there are any."""
    notes = sorted(repo.notes.sample(_PRICED_NOTES), key=lambda note: len(note.text))
    return [*rough_prices(repo, notes[len(notes) // 2]).values()] if notes else []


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
    team = [member.annotator() for member in repo.members().values()]
    covered = set(Commitments(money_left(repo), team, ()).take(assignments, most=math.inf))
    for assignment in assignments:
        if assignment not in covered:
            assignment.close(State.RELEASED, now)


def affordable(repo: Repository, planned: Sequence[Assignment]) -> list[Assignment]:
    """Those that may be added to the queues, in their order."""
    if (budget := repo.project.options.budget) is None:
        return list(planned)
    spent, members = repo.annotations.spent(), repo.members().values()
    team = [member.annotator() for member in members]
    return within_budget(
        planned, repo.assignments.open(), team, budget - repo.project.reserve.total, spent
    )
