"""Work for the models in a team. They are nearly free, so they are planned after the people."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cqaal.domain.assignments import OPEN_STATES, State
from cqaal.domain.people import Member
from cqaal.planning.assessment import assess_team
from cqaal.planning.jobs import DEFAULT_STRATEGY, Evidence, Job, Policy, Purpose, Reason
from cqaal.planning.team import Team
from cqaal.services.assignment.capacity import AvailableCapacity
from cqaal.services.assignment.planner import Planner
from cqaal.services.briefs import brief_for
from cqaal.services.context import Services
from cqaal.services.planning_input import read_planning_input
from cqaal.sources.interface import is_model
from cqaal.store.repository import Repository

CHECKS = 10  # on trusted notes with entities, before any other work
_AS_GOOD = 0.03  # of F1, behind the best person
_WITH_NOBODY_MEASURED = 0.9


def model_jobs(planner: Planner, money: float, planned: Sequence[Job]) -> list[Job]:
    context, jobs = planner.context, list[Job]()
    for member in context.read(Repository.members).values():
        if member.is_model and not member.away:
            left = money - math.fsum(job.estimated_cost for job in (*planned, *jobs))
            jobs += _jobs_for(planner, member, left, [*planned, *jobs])
    return jobs


def _jobs_for(planner: Planner, member: Member, money: float, planned: Sequence[Job]) -> list[Job]:
    with planner.context.reading() as repo:
        checks = _checks(planner.context.services, repo, member)
        if checks is not None:
            return [job for n, job in enumerate(checks, 1) if n * job.estimated_cost <= money]
        room, floor = _room(repo, member, planned), _floor_if_good_enough(repo, member)
    if not room or floor is None:
        return []
    policy = Policy(DEFAULT_STRATEGY, planner.project.options.policy.objective, floor)
    available = AvailableCapacity((member.annotator(),), {member.name: room}, money, frozenset())
    jobs = replace(planner, policy=policy).plan(available, planned).jobs
    return [job for job in jobs if job.purpose is not Purpose.SECOND_OPINION]


def _checks(services: Services, repo: Repository, member: Member) -> list[Job] | None:
    """`None` once it has done enough."""
    own = repo.assignments.of_annotator(member.name)
    checks = [each for each in own if each.purpose is Purpose.CALIBRATION]
    done = sum(each.state is State.DONE for each in checks)
    if done >= CHECKS:
        return None
    had = {each.note_key for each in own if each.state in (*OPEN_STATES, State.DONE, State.SKIPPED)}
    examples = {each.text for each in brief_for(services, repo, member.name).examples}
    notes = [
        note
        for note in repo.notes.first_trusted(3 * CHECKS)
        if note.spans and note.key not in had and note.text not in examples
        if note.allows(member.name)
    ]
    wanted = CHECKS - done - sum(each.state in OPEN_STATES for each in checks)
    cost = member.annotator().price(0)
    reason = Reason.MODEL_CHECK.sentence % {"name": member.name}
    evidence = Evidence(causes=(Reason.MODEL_CHECK,))
    return [
        Job(note.id, member.name, Purpose.CALIBRATION, cost, reason, evidence)
        for note in notes[: max(wanted, 0)]
    ]


def _room(repo: Repository, member: Member, planned: Sequence[Job]) -> int:
    """What the models' common share leaves, measured against the notes that people have done."""
    people, options = repo.people(), repo.project.options
    work = {
        name: sum(
            each.purpose is Purpose.LABEL and each.state in states
            for each in repo.assignments.of_annotator(name)
        )
        for name in {*repo.members(), *repo.annotations.tallies()}
        for states in [(*OPEN_STATES, State.DONE) if is_model(name) else (State.DONE,)]
    }
    by_models = sum(count for name, count in work.items() if is_model(name))
    by_people = sum(work.values()) - by_models
    by_models += sum(
        job.annotator not in people and job.purpose is Purpose.LABEL for job in planned
    )
    allowed = int(by_people * options.model_share / (1 - options.model_share) + 1e-9)
    queued = sum(each.annotator == member.name for each in repo.assignments.open())
    length = min(options.queue_length, math.inf if member.capacity is None else member.capacity)
    return int(max(min(allowed - by_models, length - queued), 0))


def _floor_if_good_enough(repo: Repository, member: Member) -> float | None:
    """The F1 that it must be expected to reach on a note, if overall it surely does."""
    team = Team((member.annotator(), *(each.annotator() for each in repo.people().values())))
    model, *people = assess_team(read_planning_input(repo), team)
    best = max((each.skill.mean - _AS_GOOD for each in people if each.tested), default=None)
    floor = _WITH_NOBODY_MEASURED if best is None else best
    floor = max(floor, repo.project.options.policy.quality_floor)
    return floor if model.skill.mean - model.skill.spread >= floor else None
