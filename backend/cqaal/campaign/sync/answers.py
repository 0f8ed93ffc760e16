"""Recording who said what about each note, what it cost, and which assignments that ends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from cqaal.campaign.books import Book
from cqaal.campaign.doubts import reassess
from cqaal.campaign.pay import settle
from cqaal.campaign.records import (
    OPEN_STATES,
    Annotation,
    Assignment,
    Member,
    Note,
    Outcome,
    State,
    Task,
)
from cqaal.campaign.workspace import Submission, TaskState


def record_answers(book: Book, states: Sequence[TaskState], now: datetime) -> bool:
    """Returns whether anything changed. The tasks themselves must be recorded first."""
    tasks = book.tasks.by_ids([state.id for state in states if state.text])
    keys = {task.note_key for task in tasks.values() if task.note_key}
    notes, annotations = book.notes.by_keys(keys), book.annotations.by_note(keys)
    pending = defaultdict(list)
    for assignment in book.assignments.open():
        pending[assignment.note_key].append(assignment)
    ledger = _Ledger(book, book.members(), now)
    for state in states:
        if (task := tasks.get(state.id)) and task.note_key:
            key = task.note_key
            ledger.record(notes[key], state, annotations[key], pending[key])
            ledger.close(task, annotations[key], pending[key])
    book.add(*ledger.added)
    return ledger.changed


class _Ledger:
    def __init__(self, book: Book, members: Mapping[str, Member], now: datetime) -> None:
        self.changed = False
        self.added: list[Annotation] = []
        self._connected = book.project.connected
        self._members = members
        self._now = now

    def record(
        self, note: Note, state: TaskState, known: list[Annotation], pending: Sequence[Assignment]
    ) -> None:
        before = [_content(annotation) for annotation in known]
        by_person = {annotation.annotator: annotation for annotation in known}
        latest = {answer.annotator: answer for answer in sorted(state.answers, key=_precedence)}
        for annotation in known:
            if annotation.task_id == state.id and annotation.annotator not in latest:
                annotation.delete()
        for name, answer in latest.items():
            if name not in by_person:
                by_person[name] = _blank(note, answer)
                known.append(by_person[name])
                self.added.append(by_person[name])
            if _replaces(answer, state.id, by_person[name]):
                was_asked = any(assignment.annotator == name for assignment in pending)
                self._write(by_person[name], answer, state.id, note, was_asked)
        if before != [_content(annotation) for annotation in known]:
            self.changed = True
            reassess(note, known)

    def close(self, task: Task, known: list[Annotation], pending: Sequence[Assignment]) -> None:
        by_person = {annotation.annotator: annotation for annotation in known}
        for assignment in pending:
            if task.rank == assignment.key and assignment.task_id is None:
                assignment.task_id = task.id  # we wrote the task, and stopped before noting it
            ending = _ending(assignment, by_person.get(assignment.annotator), task)
            if ending and assignment.state in OPEN_STATES:
                assignment.close(ending, self._now)
                self.changed = True

    def _write(
        self, annotation: Annotation, answer: Submission, task_id: int, note: Note, was_asked: bool
    ) -> None:
        member = self._members.get(answer.annotator)
        if member and answer.id != annotation.studio_id:
            member.idle = False
        is_first_submission = not answer.skipped and annotation.outcome is not Outcome.SUBMITTED
        # Work from before we were connected, or imported with its task, is not ours to pay.
        is_ours = answer.created >= self._connected and (was_asked or answer.seconds is not None)
        if member and is_first_submission and is_ours and not annotation.amount:
            terms = member.annotator(answer.created)
            annotation.hourly_rate, annotation.per_task = terms.hourly_rate, terms.per_task
        annotation.outcome = Outcome.SKIPPED if answer.skipped else Outcome.SUBMITTED
        annotation.studio_id, annotation.task_id = answer.id, task_id
        annotation.spans, annotation.shown = answer.spans, answer.shown
        annotation.flagged, annotation.updated = answer.flagged, answer.updated
        if not answer.skipped:
            annotation.raw_seconds = answer.seconds
            settle(annotation, note.text)
        if answer.ground_truth and not answer.skipped and note.spans is None:
            note.spans, note.trusted_at = answer.spans, answer.updated
            self.changed = True


def _blank(note: Note, answer: Submission) -> Annotation:
    return Annotation(
        note_key=note.key,
        annotator=answer.annotator,
        outcome=Outcome.DELETED,
        created=answer.created,
        updated=answer.updated,
    )


def _precedence(answer: Submission) -> tuple[bool, datetime, int]:
    """Of one person's answers, a submission outranks a skip, and the later the earlier."""
    return not answer.skipped, answer.updated, answer.id


def _replaces(answer: Submission, task_id: int, known: Annotation) -> bool:
    if known.task_id == task_id or known.outcome is Outcome.DELETED:
        return True
    submitted = known.outcome is Outcome.SUBMITTED
    return _precedence(answer) > (submitted, known.updated, known.studio_id or 0)


def _content(annotation: Annotation) -> tuple[object, ...]:
    return annotation.outcome, annotation.studio_id, annotation.updated, annotation.spans


def _ending(assignment: Assignment, answer: Annotation | None, task: Task) -> State | None:
    if answer and answer.outcome is Outcome.SUBMITTED:
        return State.DONE
    if assignment.task_id != task.id:
        return None
    if answer and answer.outcome is Outcome.SKIPPED and answer.task_id == task.id:
        return State.SKIPPED
    return State.TAKEN if task.submissions else None
