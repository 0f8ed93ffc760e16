"""Planning on a snapshot, and saving the plan only if nothing has changed meanwhile."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from cqaal.domain.assignments import Assignment, State
from cqaal.planning.assessment import Prices
from cqaal.planning.jobs import Halt, Job, Shortfall
from cqaal.planning.stopping import Stop
from cqaal.progress import Progress, unwatched
from cqaal.services.assignment.capacity import Means, free_means
from cqaal.services.assignment.held_out import held_out_jobs
from cqaal.services.assignment.planner import Planner, Surveys
from cqaal.services.budget import affordable, read_prices, reprice, trim
from cqaal.services.context import Campaign
from cqaal.services.releasing import release_unwanted
from cqaal.services.stopping import stopping_advice
from cqaal.store.repository import Book

log = logging.getLogger(__name__)


def top_up(campaign: Campaign, surveys: Surveys, progress: Progress = unwatched) -> None:
    with campaign.reading() as book:
        revision = book.project.revision
        if book.project.planned_revision == revision:
            return
        prices = read_prices(book)
    with campaign.writing() as book:
        _update_open(book, prices, campaign.now())
    with campaign.reading() as book:
        project, means = book.project, free_means(book)
        reason: Halt | Shortfall | None = _halt(book, means)
        jobs = [] if reason else held_out_jobs(book, means)
    for people in [] if reason else means.cohorts():
        free = replace(means.less(jobs), team=people)
        plan = Planner(campaign, project, surveys, progress).plan(free, jobs)
        jobs, reason = [*jobs, *plan.jobs], reason or plan.shortfall
    with campaign.writing() as book:
        # Whoever changed something has also asked for another round.
        if book.project.revision == revision:
            is_whole = _assign(book, jobs, prices, campaign.now())
            book.project.planned_revision = revision
            book.project.waiting_reason = reason if is_whole else Halt.RESERVE


def _update_open(book: Book, prices: Prices, now: datetime) -> None:
    """Bring the open assignments into line with whatever has changed."""
    release_unwanted(book, now)
    reprice(book, prices)
    trim(book, now)
    if not book.project.options.needs_approval:
        for assignment in book.assignments.open():
            if assignment.state is State.PROPOSED:
                assignment.approve(now)


def _halt(book: Book, means: Means) -> Halt | Shortfall | None:
    options = book.project.options
    if options.paused:
        return Halt.PAUSED
    if not means.team:
        return Halt.NO_TEAM
    if any(assignment.state is State.PROPOSED for assignment in book.assignments.open()):
        return Halt.APPROVAL
    if options.target_f1 is not None or options.stop_on_plateau:
        stop = stopping_advice(book).stop
        if stop is Stop.TARGET:
            return Halt.TARGET
        if stop is Stop.PLATEAU and options.stop_on_plateau:
            return Halt.PLATEAU
    return None if any(means.room.values()) else Shortfall.CAPACITY


def _assign(book: Book, jobs: Sequence[Job], prices: Prices, now: datetime) -> bool:
    """Returns whether the budget let all of them through."""
    project, members = book.project, book.members()
    notes = book.notes.by_ids({job.note_id for job in jobs})
    planned = [
        Assignment(
            note_key=notes[job.note_id].key,
            annotator=job.annotator,
            purpose=job.purpose,
            state=State.PROPOSED if project.options.needs_approval else State.QUEUED,
            round=project.round + 1,
            estimated_cost=job.estimated_cost,
            usual_cost=prices.of(notes[job.note_id].text, members[job.annotator].annotator()),
            reason=job.reason,
            evidence=job.evidence,
            created=now,
        )
        for job in jobs
    ]
    if assignments := affordable(book, planned):
        project.round += 1
        book.add(*assignments)
        figures = {"project": project.id, "round": project.round, "jobs": len(assignments)}
        log.info("planned", extra=figures)
    return len(assignments) == len(jobs)
