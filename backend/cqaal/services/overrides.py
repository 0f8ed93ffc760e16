"""Overruling the planner. These change the records; the worker then makes the queues match."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import OPEN_STATES, Assignment, State
from cqaal.domain.notes import Note, Role
from cqaal.domain.people import Member
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.errors import NotFoundError
from cqaal.planning.jobs import Purpose, WaitReason
from cqaal.services.budget import money_left, read_prices, rough_prices, trim
from cqaal.services.context import ProjectContext
from cqaal.services.in_hand import assignments_in_hand
from cqaal.store.repository import Repository


def approve(context: ProjectContext, actor: str, up_to: int) -> int:
    """Queue the proposals with keys up to this one, but none made since. Returns how many."""
    with context.changing() as repo:
        trim(repo, context.now())
        proposals = _proposals(repo, up_to)
        for assignment in proposals:
            assignment.approve(context.now())
        if proposals:
            repo.project.waiting_reason = None
            context.audit(repo, actor, "approve", count=len(proposals))
    return len(proposals)


def reject(context: ProjectContext, actor: str, up_to: int) -> int:
    """Drop those proposals. Planning pauses, or the same round would be back at once."""
    with context.changing() as repo:
        proposals = _proposals(repo, up_to)
        for assignment in proposals:
            assignment.close(State.REJECTED, context.now())
        if proposals:
            repo.project.options = replace(repo.project.options, paused=True)
            repo.project.waiting_reason = WaitReason.PAUSED
            context.audit(repo, actor, "reject", count=len(proposals))
    return len(proposals)


def give(context: ProjectContext, actor: str, note_key: int, name: str) -> Assignment:
    """Put a note at the end of somebody's queue, even if they have skipped it."""
    with context.changing() as repo:
        note = find_note(repo, note_key)
        repo.passages.join_untouched([note.key] if note.spans is None else [])
        personal = obstacles(repo, note, after_a_skip=True).get(name, Obstacle.UNAVAILABLE)
        in_passages = Obstacle.IN_PASSAGES if note.passages else None
        if obstacle := why_not_given(note) or personal or in_passages:
            raise RefusalError(obstacle)
        check_budget(repo, cost := rough_prices(repo, note)[name])
        is_again = note.role is Role.POOL and (note.is_labelled or _open_on(repo, note.key))
        again = Purpose.SECOND_OPINION if note.spans is None else Purpose.CALIBRATION
        assignment = Assignment(
            note_key=note.key,
            annotator=name,
            purpose=again if is_again else Purpose.LABEL,
            round=repo.project.round,
            estimated_cost=cost,
            reason=f"{actor} gave this note to {name}.",
            assigned_by=actor,
            created=context.now(),
        )
        note.held, note.trouble, note.passages = False, None, 0
        repo.add(assignment)
        context.audit(repo, actor, "give", note=note.id, name=name)
    return assignment


def why_not_given(note: Note) -> Obstacle | None:
    is_answered = note.role is not Role.POOL and note.spans is not None
    is_out = note.role is Role.RELATED or note.replaced or is_answered
    return Obstacle.NOT_FOR_LABELLING if is_out else None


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
            reason=f"{actor} moved this note from {old.annotator}. {old.reason}",
            assigned_by=actor,
            task_id=None,
            created=context.now(),
        )
        old.close(State.OVERRULED, context.now())
        repo.add(new)
        context.audit(repo, actor, "reassign", note=note.id, previous=old.annotator, name=name)
    return new


def withdraw(context: ProjectContext, actor: str, note_key: int) -> None:
    """Take a note out of every queue, and out of planning until it is released."""
    _check_undisturbed(
        context, [each.key for each in context.read(partial(_open_on, key=note_key))]
    )
    with context.changing() as repo:
        note = find_note(repo, note_key)
        for assignment in _open_on(repo, note_key):
            assignment.close(State.RELEASED, context.now())
        note.held, note.wants_second_opinion = True, False
        context.audit(repo, actor, "withdraw", note=note.id)


def release(context: ProjectContext, actor: str, note_key: int) -> None:
    """Let a note be planned again."""
    with context.changing() as repo:
        note = find_note(repo, note_key)
        note.held, note.replaced, note.trouble = False, False, None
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


def obstacles(
    repo: Repository, note: Note, *, after_a_skip: bool = False
) -> dict[str, Obstacle | None]:
    """For each member, why they cannot be given the note."""
    harmless = (Outcome.DELETED, Outcome.SKIPPED) if after_a_skip else (Outcome.DELETED,)
    had_it = {
        each.annotator
        for each in repo.assignments.of_notes([note.key])
        if each.state in OPEN_STATES
    } | {
        each.annotator
        for each in repo.annotations.of_notes([note.key])
        if each.outcome not in harmless
    }

    def obstacle(member: Member) -> Obstacle | None:
        if member.away:
            return Obstacle.UNAVAILABLE
        if not note.allows(member.name):
            return Obstacle.INELIGIBLE
        return Obstacle.HAD_IT if member.name in had_it else None

    return {name: obstacle(member) for name, member in repo.people().items()}


def offers(repo: Repository, note: Note, *, after_a_skip: bool = False) -> dict[str, float]:
    """Who could be given the note, and at about what price."""
    prices, found = rough_prices(repo, note), obstacles(repo, note, after_a_skip=after_a_skip)
    return {name: prices[name] for name, obstacle in found.items() if not obstacle}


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


def _proposals(repo: Repository, up_to: int) -> list[Assignment]:
    return [e for e in repo.assignments.open() if e.state is State.PROPOSED and e.key <= up_to]


def _open_on(repo: Repository, key: int) -> list[Assignment]:
    """Those of a note and of its passages."""
    keys = [key, *(each.key for each in repo.passages.of_notes([key]).get(key, ()))]
    return [each for each in repo.assignments.of_notes(keys) if each.state in OPEN_STATES]


def _check_undisturbed(context: ProjectContext, keys: Collection[int]) -> None:
    for obstacle in assignments_in_hand(context, keys).values():
        raise RefusalError(obstacle)
