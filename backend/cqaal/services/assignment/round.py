"""Planning on a snapshot, and saving the plan only if nothing has changed meanwhile."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from cqaal.domain.assignments import Assignment, State
from cqaal.planning.assessment import Prices
from cqaal.planning.jobs import Job, WaitReason
from cqaal.planning.stopping import Stop
from cqaal.progress import Progress, unwatched
from cqaal.services.assignment.capacity import AvailableCapacity, available_capacity
from cqaal.services.assignment.held_out import held_out_jobs
from cqaal.services.assignment.model_jobs import model_jobs
from cqaal.services.assignment.planner import FeatureCache, Planner
from cqaal.services.budget import affordable, paid_team, read_prices, read_reserve, reprice, trim
from cqaal.services.context import ProjectContext
from cqaal.services.releasing import release_unwanted
from cqaal.services.stopping import stopping_advice
from cqaal.store.repository import Repository

log = logging.getLogger(__name__)


def assign_work(
    context: ProjectContext, feature_cache: FeatureCache, progress: Progress = unwatched
) -> None:
    with context.reading() as repo:
        revision = repo.project.revision
        if repo.project.planned_revision == revision:
            return
        prices = read_prices(repo)
        reserve = read_reserve(repo, prices, paid_team(repo))
    with context.writing() as repo:
        repo.project.reserve = reserve
        _update_open(repo, prices, context.now())
    with context.reading() as repo:
        project, available = repo.project, available_capacity(repo)
        reason: WaitReason | None = _reason_to_wait(repo, available)
        jobs = [] if reason else held_out_jobs(repo, available)
    planner = Planner(context, project, feature_cache, progress)
    may_plan = reason in (None, WaitReason.CAPACITY)
    for people in [] if reason else available.cohorts():
        free = replace(available.less(jobs), team=people)
        plan = planner.plan(free, jobs)
        jobs, reason = [*jobs, *plan.jobs], reason or plan.wait_reason
    if reason is WaitReason.MONEY and reserve.total:
        reason = WaitReason.SET_ASIDE
    jobs += model_jobs(planner, available.money, jobs) if may_plan else []
    with context.writing() as repo:
        # Whoever changed something has also asked for another round.
        if repo.project.revision == revision:
            is_whole = _assign(repo, jobs, prices, context.now())
            repo.project.planned_revision = revision
            repo.project.waiting_reason = reason if is_whole else WaitReason.RESERVE


def _update_open(repo: Repository, prices: Prices, now: datetime) -> None:
    """Bring the open assignments into line with whatever has changed."""
    release_unwanted(repo, now)
    reprice(repo, prices)
    trim(repo, now)
    if not repo.project.options.needs_approval:
        for assignment in repo.assignments.open():
            if assignment.state is State.PROPOSED:
                assignment.approve(now)


def _reason_to_wait(repo: Repository, available: AvailableCapacity) -> WaitReason | None:
    options = repo.project.options
    if options.paused or options.archived:
        return WaitReason.PAUSED
    if not available.team:
        return WaitReason.NO_TEAM
    if any(assignment.state is State.PROPOSED for assignment in repo.assignments.open()):
        return WaitReason.APPROVAL
    if options.target_f1 is not None or options.stop_on_plateau:
        stop = stopping_advice(repo).stop
        if stop is Stop.TARGET:
            return WaitReason.TARGET
        if stop is Stop.PLATEAU and options.stop_on_plateau:
            return WaitReason.PLATEAU
    return None if any(available.free_slots.values()) else WaitReason.CAPACITY


def _assign(repo: Repository, jobs: Sequence[Job], prices: Prices, now: datetime) -> bool:
    """Returns whether the budget let all of them through."""
    project, members = repo.project, repo.members()
    notes = repo.notes.by_ids({job.note_id for job in jobs})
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
    if assignments := affordable(repo, planned):
        project.round += 1
        repo.add(*assignments)
        figures = {"project": project.id, "round": project.round, "jobs": len(assignments)}
        log.info("planned", extra=figures)
    return len(assignments) == len(jobs)
