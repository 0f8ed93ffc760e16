"""Overruling the planner. These change the records; the worker then makes the queues match."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import OPEN_STATES, Assignment, State
from cqaal.domain.notes import Note, Role
from cqaal.domain.people import Member
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.errors import NotFoundError
from cqaal.services.budget import money_left, read_prices, rough_prices, trim
from cqaal.services.context import ProjectContext
from cqaal.store.repository import Repository

AT_WORK_FOR = timedelta(minutes=15)  # after a submission, the next note is taken to be on screen


def approve(context: ProjectContext, actor: str, up_to: int) -> int:
    """Queue the proposals with keys up to this one, but none made since. Returns how many."""
    with context.changing() as repo:
        trim(repo, context.now())
        proposals = [
            each
            for each in repo.assignments.open()
            if each.state is State.PROPOSED and each.key <= up_to
        ]
        for assignment in proposals:
            assignment.approve(context.now())
        if proposals:
            context.audit(repo, actor, "approve", count=len(proposals))
    return len(proposals)


def reassign(context: ProjectContext, actor: str, key: int, name: str) -> Assignment:
    """Give the job to someone else, even beyond their capacity. Returns the new assignment."""
    _check_undisturbed(context, [key])
    with context.reading() as repo:  # the labelled notes take too long to read under the lock
        candidates = find_assignment(repo, key)[0].evidence.candidates
        planned = {each.annotator: each.cost for each in candidates}
        prices = None if name in planned else read_prices(repo)
    with context.changing() as repo:
        old, note = find_assignment(repo, key)
        if old.state not in OPEN_STATES:
            raise RefusalError(Obstacle.CLOSED)
        if obstacle := obstacles(repo, note).get(name, Obstacle.UNAVAILABLE):
            raise RefusalError(obstacle)
        cost = prices.of(note.text, repo.members()[name].annotator()) if prices else planned[name]
        check_budget(repo, cost - old.estimated_cost)
        new = replace(
            old,
            annotator=name,
            estimated_cost=cost,
            usual_cost=None,
            reason=f"{actor} moved this note from {old.annotator}.",
            assigned_by=actor,
            task_id=None,
            created=context.now(),
        )
        old.close(State.OVERRULED, context.now())
        repo.add(new)
        context.audit(repo, actor, "reassign", note=note.id, previous=old.annotator, name=name)
    return new


def withdraw(context: ProjectContext, actor: str, key: int) -> None:
    """Take the assignment's note out of every queue, and out of planning until it is released."""
    with context.reading() as repo:
        _, note = find_assignment(repo, key)
        keys = [each.key for each in repo.assignments.of_notes([note.key])]
    _check_undisturbed(context, keys)
    with context.changing() as repo:
        _, note = find_assignment(repo, key)
        for assignment in repo.assignments.of_notes([note.key]):
            if assignment.state in OPEN_STATES:
                assignment.close(State.RELEASED, context.now())
        note.held, note.wants_second_opinion = True, False
        context.audit(repo, actor, "withdraw", note=note.id)


def release(context: ProjectContext, actor: str, key: int) -> None:
    """Let the assignment's note be planned again."""
    with context.changing() as repo:
        _, note = find_assignment(repo, key)
        note.held, note.trouble = False, None
        repo.notes.set_relatives_aside()
        context.audit(repo, actor, "release", note=note.id)


def ask_second_opinion(context: ProjectContext, actor: str, note_key: int) -> None:
    """The next round picks who gives it."""
    with context.changing() as repo:
        note = find_note(repo, note_key)
        if not takes_second_opinion(note):
            raise RefusalError(Obstacle.NOT_ANNOTATED)
        if all(obstacles(repo, note).values()):
            raise RefusalError(Obstacle.NOBODY_LEFT)
        note.wants_second_opinion = True
        context.audit(repo, actor, "second-opinion", note=note.id)


def takes_second_opinion(note: Note) -> bool:
    return note.role is Role.POOL and note.opinions > 0 and note.spans is None and not note.held


def obstacles(repo: Repository, note: Note) -> dict[str, Obstacle | None]:
    """For each member, why they cannot be given the note."""
    had_it = {
        each.annotator
        for each in repo.assignments.of_notes([note.key])
        if each.state in OPEN_STATES
    } | {
        each.annotator
        for each in repo.annotations.of_notes([note.key])
        if each.outcome is not Outcome.DELETED
    }

    def obstacle(member: Member) -> Obstacle | None:
        if member.away:
            return Obstacle.UNAVAILABLE
        if not note.allows(member.name):
            return Obstacle.INELIGIBLE
        return Obstacle.HAD_IT if member.name in had_it else None

    return {name: obstacle(member) for name, member in repo.people().items()}


def offers(repo: Repository, note: Note) -> dict[str, float]:
    """Who could be given the note, and at about what price."""
    prices = rough_prices(repo, note)
    return {name: prices[name] for name, obstacle in obstacles(repo, note).items() if not obstacle}


def check_budget(repo: Repository, more: float) -> None:
    committed = sum(each.estimated_cost for each in repo.assignments.open())
    if more > 0 and committed + more > money_left(repo):
        raise RefusalError(Obstacle.OVER_BUDGET)


def find_assignment(repo: Repository, key: int) -> tuple[Assignment, Note]:
    assignment = repo.assignments.get(key)
    if assignment is None:
        raise NotFoundError(f"this project has no assignment {key}")
    return assignment, find_note(repo, assignment.note_key)


def find_note(repo: Repository, key: int) -> Note:
    note = repo.notes.by_keys([key]).get(key)
    if note is None:
        raise NotFoundError(f"this project has no note {key}")
    return note


def _check_undisturbed(context: ProjectContext, keys: Collection[int]) -> None:
    """Label Studio would still take the work of someone who has the note open: paid for twice."""
    with context.reading() as repo:
        written = [each for each in repo.assignments.open() if each.task_id is not None]
        moved = [each for each in written if each.key in keys]
        tallies = repo.annotations.tallies() if moved else {}
    heads = {each.annotator: each.key for each in reversed(written)}
    for assignment in moved:
        tally = tallies.get(assignment.annotator)
        at_work = tally and tally.last_active and context.now() - tally.last_active < AT_WORK_FOR
        if at_work and heads[assignment.annotator] == assignment.key:
            raise RefusalError(Obstacle.IN_HAND)
    if moved and context.ls_project().drafted([each.task_id or 0 for each in moved]):
        raise RefusalError(Obstacle.DRAFTED)
