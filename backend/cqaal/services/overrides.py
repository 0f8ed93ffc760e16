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
from cqaal.planning.assessment import Prices
from cqaal.services.budget import trim
from cqaal.services.context import Campaign
from cqaal.services.planning_input import read_situation
from cqaal.store.repository import Book

AT_WORK_FOR = timedelta(minutes=15)  # after a submission, the next note is taken to be on screen


def approve(campaign: Campaign, actor: str, up_to: int) -> int:
    """Queue the proposals with keys up to this one, but none made since. Returns how many."""
    with campaign.changing() as book:
        trim(book, campaign.now())
        proposals = [
            each
            for each in book.assignments.open()
            if each.state is State.PROPOSED and each.key <= up_to
        ]
        for assignment in proposals:
            assignment.approve(campaign.now())
        if proposals:
            campaign.audit(book, actor, "approve", count=len(proposals))
    return len(proposals)


def reassign(campaign: Campaign, actor: str, key: int, name: str) -> Assignment:
    """Give the job to someone else, even beyond their capacity. Returns the new assignment."""
    _check_undisturbed(campaign, [key])
    with campaign.reading() as book:  # the labelled notes take too long to read under the lock
        candidates = find_assignment(book, key)[0].evidence.candidates
        planned = {each.annotator: each.cost for each in candidates}
        prices = None if name in planned else Prices(read_situation(book))
    with campaign.changing() as book:
        old, note = find_assignment(book, key)
        if old.state not in OPEN_STATES:
            raise RefusalError(Obstacle.CLOSED)
        if obstacle := obstacles(book, note).get(name, Obstacle.UNAVAILABLE):
            raise RefusalError(obstacle)
        cost = prices.of(note.text, book.members()[name].annotator()) if prices else planned[name]
        check_budget(book, cost - old.estimated_cost)
        new = replace(
            old,
            annotator=name,
            estimated_cost=cost,
            usual_cost=None,
            reason=f"{actor} moved this note from {old.annotator}.",
            assigned_by=actor,
            task_id=None,
            created=campaign.now(),
        )
        old.close(State.OVERRULED, campaign.now())
        book.add(new)
        campaign.audit(book, actor, "reassign", note=note.id, previous=old.annotator, name=name)
    return new


def withdraw(campaign: Campaign, actor: str, key: int) -> None:
    """Take the assignment's note out of every queue, and out of planning until it is released."""
    with campaign.reading() as book:
        _, note = find_assignment(book, key)
        keys = [each.key for each in book.assignments.of_notes([note.key])]
    _check_undisturbed(campaign, keys)
    with campaign.changing() as book:
        _, note = find_assignment(book, key)
        for assignment in book.assignments.of_notes([note.key]):
            if assignment.state in OPEN_STATES:
                assignment.close(State.RELEASED, campaign.now())
        note.held, note.wants_second_opinion = True, False
        campaign.audit(book, actor, "withdraw", note=note.id)


def release(campaign: Campaign, actor: str, key: int) -> None:
    """Let the assignment's note be planned again."""
    with campaign.changing() as book:
        _, note = find_assignment(book, key)
        note.held, note.trouble = False, None
        book.notes.set_relatives_aside()
        campaign.audit(book, actor, "release", note=note.id)


def ask_second_opinion(campaign: Campaign, actor: str, note_key: int) -> None:
    """The next round picks who gives it."""
    with campaign.changing() as book:
        note = find_note(book, note_key)
        if not takes_second_opinion(note):
            raise RefusalError(Obstacle.NOT_ANNOTATED)
        if all(obstacles(book, note).values()):
            raise RefusalError(Obstacle.NOBODY_LEFT)
        note.wants_second_opinion = True
        campaign.audit(book, actor, "second-opinion", note=note.id)


def takes_second_opinion(note: Note) -> bool:
    return note.role is Role.POOL and note.opinions > 0 and note.spans is None and not note.held


def obstacles(book: Book, note: Note) -> dict[str, Obstacle | None]:
    """For each member, why they cannot be given the note."""
    had_it = {
        each.annotator
        for each in book.assignments.of_notes([note.key])
        if each.state in OPEN_STATES
    } | {
        each.annotator
        for each in book.annotations.of_notes([note.key])
        if each.outcome is not Outcome.DELETED
    }

    def obstacle(member: Member) -> Obstacle | None:
        if member.away:
            return Obstacle.UNAVAILABLE
        if not note.allows(member.name):
            return Obstacle.INELIGIBLE
        return Obstacle.HAD_IT if member.name in had_it else None

    return {name: obstacle(member) for name, member in book.members().items()}


def check_budget(book: Book, more: float) -> None:
    budget = book.project.options.budget
    if budget is not None and more > 0:
        committed = sum(each.estimated_cost for each in book.assignments.open())
        if book.annotations.spent() + committed + more > budget:
            raise RefusalError(Obstacle.OVER_BUDGET)


def find_assignment(book: Book, key: int) -> tuple[Assignment, Note]:
    assignment = book.assignments.get(key)
    if assignment is None:
        raise NotFoundError(f"this project has no assignment {key}")
    return assignment, find_note(book, assignment.note_key)


def find_note(book: Book, key: int) -> Note:
    note = book.notes.by_keys([key]).get(key)
    if note is None:
        raise NotFoundError(f"this project has no note {key}")
    return note


def _check_undisturbed(campaign: Campaign, keys: Collection[int]) -> None:
    """Label Studio would still take the work of someone who has the note open: paid for twice."""
    with campaign.reading() as book:
        written = [each for each in book.assignments.open() if each.task_id is not None]
        moved = [each for each in written if each.key in keys]
        tallies = book.annotations.tallies() if moved else {}
    heads = {each.annotator: each.key for each in reversed(written)}
    for assignment in moved:
        tally = tallies.get(assignment.annotator)
        at_work = tally and tally.last_active and campaign.now() - tally.last_active < AT_WORK_FOR
        if at_work and heads[assignment.annotator] == assignment.key:
            raise RefusalError(Obstacle.IN_HAND)
    if moved and campaign.workspace().drafted([each.task_id or 0 for each in moved]):
        raise RefusalError(Obstacle.DRAFTED)
