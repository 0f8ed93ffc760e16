"""Planning on a snapshot, and saving the plan only if nothing has changed meanwhile."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from cqaal.campaign.books import Book
from cqaal.campaign.curve import stopping_advice
from cqaal.campaign.hints import version_of
from cqaal.campaign.jobs import Job, Plan, Shortfall, Situation
from cqaal.campaign.planning import Stop, Survey, plan_round, survey_pool
from cqaal.campaign.records import Assignment, Halt, Project, State
from cqaal.campaign.services import Campaign
from cqaal.campaign.shortlist import SHORTLIST
from cqaal.campaign.situation import read_situation
from cqaal.campaign.team import Annotator, Team
from cqaal.campaign.topping_up.held_out import held_out_jobs
from cqaal.progress import Progress, unwatched

log = logging.getLogger(__name__)

_IDLE_QUEUE = 2  # the second task lasts until the first has shown that they are back

Surveys = dict[int, tuple[str, Survey]]
"""By project, the last survey and the model version that made it."""


@dataclass(frozen=True, slots=True)
class _Means:
    """What is free for new work."""

    team: tuple[Annotator, ...]
    room: dict[str, int]
    money: float

    def less(self, jobs: Sequence[Job]) -> "_Means":
        taken = Counter(job.annotator for job in jobs)
        room = {name: places - taken[name] for name, places in self.room.items()}
        return _Means(self.team, room, self.money - math.fsum(job.estimated_cost for job in jobs))


def top_up(campaign: Campaign, surveys: Surveys, progress: Progress = unwatched) -> None:
    with campaign.reading() as book:
        project = book.project
        if project.planned_revision == project.revision:
            return
        means = _means(book)
        reason: Halt | Shortfall | None = _halt(book, means)
        jobs = [] if reason else held_out_jobs(book, means.team, means.room, means.money)
    if reason is None:
        plan = _plan(campaign, project, means.less(jobs), surveys, progress)
        jobs, reason = [*jobs, *plan.jobs], plan.shortfall
    with campaign.writing() as book:
        # Whoever changed something has also asked for another round.
        if book.project.revision == project.revision:
            book.project.planned_revision, book.project.waiting_reason = project.revision, reason
            _assign(campaign, book, jobs)


def _means(book: Book) -> _Means:
    options, assignments = book.project.options, book.assignments.open()
    held = Counter(assignment.annotator for assignment in assignments)
    present = [member for member in book.members().values() if not member.away]
    room = {}
    for member in present:
        length = min(options.queue_length, _IDLE_QUEUE) if member.idle else options.queue_length
        length = length if member.capacity is None else min(length, member.capacity)
        room[member.name] = length - held[member.name] if held[member.name] <= length // 2 else 0
    committed = math.fsum(assignment.estimated_cost for assignment in assignments)
    budget = math.inf if options.budget is None else options.budget
    team = tuple(member.annotator() for member in present)
    return _Means(team, room, budget - book.annotations.spent() - committed)


def _halt(book: Book, means: _Means) -> Halt | Shortfall | None:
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


def _plan(
    campaign: Campaign, project: Project, means: _Means, surveys: Surveys, progress: Progress
) -> Plan:
    """Plan on the shortlist, and on the next one if nobody may have any note of the first."""
    for offset in count(0, SHORTLIST):
        with campaign.reading() as book:
            pool = book.notes.waiting(SHORTLIST, offset)
            situation = read_situation(book, pool)
        plan = _plan_on(campaign, project, situation, means, surveys, progress)
        if plan.jobs or plan.shortfall is not Shortfall.NOBODY_SUITS or len(pool) < SHORTLIST:
            break
    is_more = len(pool) == SHORTLIST and plan.shortfall is Shortfall.POOL
    return replace(plan, shortfall=Shortfall.ROUND_SIZE) if is_more else plan


def _plan_on(
    campaign: Campaign,
    project: Project,
    situation: Situation,
    means: _Means,
    surveys: Surveys,
    progress: Progress,
) -> Plan:
    if not situation.notes:
        return Plan((), 0, Shortfall.POOL)
    version = version_of(campaign.services, project)
    learner = campaign.services.models.load(project.id, version).learner
    surveyed_by, survey = surveys.get(project.id, (None, None))
    if survey is not None and surveyed_by == version:
        survey = survey.of(situation.notes, learner, progress)
    else:
        survey = survey_pool(situation.notes, learner, progress)
    surveys[project.id] = version, survey
    # The planner's limits include queued work, of which it sees all but the held-out notes.
    held = Counter(job.annotator for job in situation.queued)
    team = [replace(each, capacity=held[each.name] + means.room[each.name]) for each in means.team]
    spend = means.money + math.fsum(job.estimated_cost for job in situation.queued)
    return plan_round(
        situation,
        Team(tuple(team)),
        project.options.policy,
        spend=None if spend == math.inf else max(spend, 0.0),
        learner=learner,
        survey=survey,
        top_up=True,
        seed=project.revision,
    )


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
