"""Planning on a snapshot, and saving the plan only if nothing has changed meanwhile."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from cqaal.campaign.books import Book
from cqaal.campaign.curve import stopping_advice
from cqaal.campaign.jobs import Job, Shortfall
from cqaal.campaign.planning import Stop
from cqaal.campaign.records import Assignment, Halt, State
from cqaal.campaign.services import Campaign
from cqaal.campaign.topping_up.held_out import held_out_jobs
from cqaal.campaign.topping_up.means import Means, free_means
from cqaal.campaign.topping_up.planner import Planner, Surveys
from cqaal.progress import Progress, unwatched

log = logging.getLogger(__name__)


def top_up(campaign: Campaign, surveys: Surveys, progress: Progress = unwatched) -> None:
    with campaign.reading() as book:
        project = book.project
        if project.planned_revision == project.revision:
            return
        means = free_means(book)
        reason: Halt | Shortfall | None = _halt(book, means)
        jobs = [] if reason else held_out_jobs(book, means)
    for people in [] if reason else means.cohorts():
        free = replace(means.less(jobs), team=people)
        plan = Planner(campaign, project, surveys, progress).plan(free, jobs)
        jobs, reason = [*jobs, *plan.jobs], reason or plan.shortfall
    with campaign.writing() as book:
        # Whoever changed something has also asked for another round.
        if book.project.revision == project.revision:
            book.project.planned_revision, book.project.waiting_reason = project.revision, reason
            _assign(campaign, book, jobs)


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


def _assign(campaign: Campaign, book: Book, jobs: Sequence[Job]) -> None:
    if not jobs:
        return
    project = book.project
    project.round += 1
    notes = book.notes.by_ids({job.note_id for job in jobs})
    book.add(
        *(
            Assignment(
                note_key=notes[job.note_id].key,
                annotator=job.annotator,
                purpose=job.purpose,
                state=State.PROPOSED if project.options.needs_approval else State.QUEUED,
                round=project.round,
                estimated_cost=job.estimated_cost,
                reason=job.reason,
                evidence=job.evidence,
                created=campaign.now(),
            )
            for job in jobs
        )
    )
    log.info("planned", extra={"project": project.id, "round": project.round, "jobs": len(jobs)})
