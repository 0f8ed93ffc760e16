"""Recording who said what about each note, what it cost, and which assignments that ends.

A version of a submission counts once, when it is first seen, and never over a later one. So
Label Studio can be restored to any state, and nothing here is lost or paid twice.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from cqaal.corpus.entities import Findings, Pieces
from cqaal.domain.annotations import Annotation, Outcome, Presence, RawSubmission
from cqaal.domain.assignments import OPEN_STATES, TAKEN_BACK, Assignment, State
from cqaal.domain.labels import renamed
from cqaal.domain.ledger import amount_due, pay
from cqaal.domain.notes import Note, Task
from cqaal.domain.people import CLOCK_SLACK
from cqaal.domain.records import Record
from cqaal.domain.review import reassess
from cqaal.domain.trust import follow_ground_truth
from cqaal.labelstudio.state import Submission, TaskState
from cqaal.services.budget import money_left
from cqaal.services.context import LABEL_STUDIO, ProjectContext
from cqaal.services.renaming import rename_labels
from cqaal.services.sync.planned import is_still_wanted, taken_back, was_queued
from cqaal.store.repository import Repository


@dataclass(frozen=True, slots=True)
class Reading:
    """What one sync knows of Label Studio. Its times are by that clock."""

    now: datetime
    since: datetime | None  # the last sync
    names: Mapping[int, str]  # by user id
    other_text_was_shown: bool = False

    def name(self, answer: Submission) -> str:
        return self.names.get(answer.user_id, f"user-{answer.user_id}")  # one who has since left


@dataclass(frozen=True, slots=True)
class _Copy:
    """A task, with all that is on record about its note."""

    state: TaskState
    task: Task
    note: Note
    annotations: list[Annotation]
    assignments: list[Assignment]


def record_answers(
    context: ProjectContext, repo: Repository, states: Sequence[TaskState], reading: Reading
) -> bool:
    """Returns whether anything changed. The tasks themselves must be recorded first."""
    tasks = repo.tasks.by_ids([state.id for state in states])
    keys = {task.note_key for task in tasks.values() if task.note_key}
    notes, annotations = repo.notes.by_keys(keys), repo.annotations.by_note(keys)
    assignments = defaultdict(list)
    for assignment in repo.assignments.of_notes(keys):
        assignments[assignment.note_key].append(assignment)
    copies = [
        _Copy(state, tasks[state.id], notes[key], annotations[key], assignments[key])
        for state in states
        if (key := tasks[state.id].note_key)
    ]
    rename_labels(context, repo, LABEL_STUDIO, _renames(copies, reading))
    recorder = _Recorder(repo, copies, reading, context.now())
    changes = [recorder.record(copy) for copy in copies]
    recorder.store()
    return any(changes)


def _renames(copies: Sequence[_Copy], reading: Reading) -> dict[str, str]:
    """Label Studio's Rename Labels changes every result, and leaves its time as it was."""
    names: dict[str, str] = {}
    for copy in copies:
        by_person = {annotation.annotator: annotation for annotation in copy.annotations}
        for answer in copy.state.answers:
            known = by_person.get(reading.name(answer))
            if (
                known
                and _is_same_version(answer, known)
                and known.digest not in (None, answer.digest)
            ):
                before, after = _labels_at(known.findings), _labels_at(answer.findings)
                for place in before.keys() & after.keys():
                    old, new = before[place] - after[place], after[place] - before[place]
                    if len(old) == len(new) == 1:
                        names[old.pop()] = new.pop()
    return names


def _labels_at(findings: Findings) -> dict[Pieces, set[str]]:
    labels = defaultdict(set)
    for entity in findings.entities:
        labels[entity.pieces].add(entity.label)
    return labels


class _Recorder:
    def __init__(
        self, repo: Repository, copies: Sequence[_Copy], reading: Reading, now: datetime
    ) -> None:
        self._repo, self._reading, self._now = repo, reading, now
        self._members = repo.members()
        self._labels = repo.project.current_names()
        self._added: list[Record] = []
        self._money = money_left(repo) if any(copy.state.answers for copy in copies) else 0.0
        answered = [copy for copy in copies if copy.state.answers]
        history = repo.annotations.submissions({copy.note.key for copy in answered})
        self._seen = {(each.annotation_key, each.digest) for each in history}
        self._on_task = defaultdict(list)
        for annotation in repo.annotations.of_tasks([copy.task.id for copy in answered]):
            self._on_task[annotation.task_id].append(annotation)

    def record(self, copy: _Copy) -> bool:
        before = [_content(annotation) for annotation in copy.annotations]
        for assignment in copy.assignments:
            if copy.task.rank == assignment.key and assignment.task_id is None:
                assignment.task_id = copy.task.id  # we wrote the task, and stopped before noting it
        for answer in sorted(copy.state.answers, key=lambda answer: answer.created):
            self._take(copy, answer)
        for annotation in copy.annotations:
            self._look_for(annotation, copy.state)
        if changed := before != [_content(annotation) for annotation in copy.annotations]:
            self._added += follow_ground_truth(copy.note, copy.annotations)
            reassess(copy.note, copy.annotations)
        return self._close(copy) or changed

    def store(self) -> None:
        self._repo.add(*self._added)

    def _take(self, copy: _Copy, answer: Submission) -> None:
        # A task whose text was rewritten still holds the annotations of the old text.
        earlier = [
            each
            for each in self._on_task[copy.task.id]
            if each.note_key != copy.note.key
            if each.created == answer.created or each.updated == answer.updated
        ]
        if any(answer.updated <= each.updated for each in earlier):
            return
        annotation = self._annotation(copy, answer)
        is_new = (annotation.key, answer.digest) not in self._seen
        if is_new:
            self._seen.add((annotation.key, answer.digest))
            self._added.append(_raw(answer, annotation, copy.note))
        if _is_same_version(answer, annotation) and annotation.outcome is not Outcome.DELETED:
            self._refresh(annotation, answer)
        elif is_new and _replaces(answer, annotation, self._reading.now):
            is_suspect = bool(earlier) or self._reading.other_text_was_shown
            self._write(copy, annotation, answer, is_suspect=is_suspect)

    def _annotation(self, copy: _Copy, answer: Submission) -> Annotation:
        name = self._reading.name(answer)
        for annotation in copy.annotations:
            if annotation.annotator == name:
                return annotation
        blank = Annotation(
            note_key=copy.note.key,
            annotator=name,
            outcome=Outcome.DELETED,
            created=answer.created,
            updated=answer.updated,
        )
        self._repo.add(blank)
        copy.annotations.append(blank)
        return blank

    def _refresh(self, annotation: Annotation, answer: Submission) -> None:
        """Nobody has edited it, so only names can differ, or it was stored without its details."""
        is_recovered = not (annotation.findings.detailed or answer.findings.is_flat)
        parts = {piece for entity in answer.findings.entities for piece in entity.pieces}
        is_whole = all(span[:2] in parts for span in annotation.spans)
        if is_whole and (is_recovered or annotation.digest != answer.digest):
            annotation.findings = answer.findings.renamed(self._labels)
            annotation.changed_details = answer.changed_details
        annotation.digest, annotation.ground_truth = answer.digest, answer.ground_truth

    def _write(
        self, copy: _Copy, annotation: Annotation, answer: Submission, *, is_suspect: bool
    ) -> None:
        member = self._members.get(annotation.annotator)
        is_another = answer.id != annotation.studio_id or annotation.task_id != copy.task.id
        if member and is_another:
            member.inactive = False
        worked = answer.created if is_another else answer.updated
        is_edit = annotation.outcome is Outcome.SUBMITTED
        annotation.studio_id, annotation.task_id = answer.id, copy.task.id
        annotation.findings = answer.findings.renamed(self._labels)
        annotation.changed_details = answer.changed_details
        annotation.shown = answer.shown and renamed(answer.shown, self._labels)
        annotation.flagged, annotation.ground_truth = answer.flagged, answer.ground_truth
        annotation.digest = answer.digest
        if answer.skipped:
            annotation.outcome = Outcome.SKIPPED
        else:
            annotation.raw_seconds = answer.seconds
            if is_edit:
                annotation.pending = not self._can_pay(annotation, copy.note)
            else:
                annotation.pending = not self._admit(copy, annotation, answer, worked) or is_suspect
                annotation.outcome = Outcome.UNPLANNED if annotation.pending else Outcome.SUBMITTED
            if not annotation.pending:
                paid = pay(self._repo.project, annotation, copy.note.text, worked, self._now)
                self._money -= sum(payment.amount for payment in paid)
                self._added += paid
        annotation.updated = answer.updated

    def _admit(
        self, copy: _Copy, annotation: Annotation, answer: Submission, worked: datetime
    ) -> bool:
        """Fix the rate of a first submission, and say whether the project asked for it."""
        name, state = annotation.annotator, copy.state
        is_queued = was_queued(name, state, copy.assignments)
        # Work from before we were connected, or imported with its task, is not ours to pay.
        if answer.created < self._repo.project.connected or not self._members:
            return True
        if answer.seconds is None and not (is_queued or copy.assignments):
            return True
        if (member := self._members.get(name)) and not annotation.amount:
            terms = member.annotator(worked, self._reading.now)
            annotation.hourly_rate, annotation.per_task = terms.hourly_rate, terms.per_task
        if is_queued or self._was_open(annotation, taken_back(name, state, copy.assignments)):
            return True
        is_wanted = is_still_wanted(name, answer, state, copy.note, copy.assignments)
        return is_wanted and self._can_pay(annotation, copy.note)

    def _was_open(self, annotation: Annotation, taken: datetime | None) -> bool:
        """Only the first thing that she hands in afterwards can have been on her screen."""
        if taken is None or self._last_worked.get(annotation.annotator, taken) > taken:
            return False
        self._last_worked[annotation.annotator] = taken + CLOCK_SLACK
        return True

    @cached_property
    def _last_worked(self) -> dict[str, datetime]:
        return self._repo.annotations.last_paid()

    def _can_pay(self, annotation: Annotation, note: Note) -> bool:
        return amount_due(annotation, note.text) <= max(self._money, 0)

    def _look_for(self, annotation: Annotation, state: TaskState) -> None:
        theirs = [
            each for each in state.answers if self._reading.name(each) == annotation.annotator
        ]
        if any(answer.id == annotation.studio_id for answer in theirs):
            annotation.task_id, annotation.presence = state.id, Presence.PRESENT
        elif annotation.task_id == state.id and annotation.presence is Presence.PRESENT:
            annotation.presence = Presence.MISSING
            # Deleting an annotation marks its task as changed, and a restore does not.
            since = self._reading.since
            if since and state.updated > max(since, annotation.updated):
                annotation.ground_truth = False

    def _close(self, copy: _Copy) -> bool:
        by_person = {annotation.annotator: annotation for annotation in copy.annotations}
        endings = {
            assignment: ending
            for assignment in copy.assignments
            if assignment.state in OPEN_STATES
            if (ending := _ending(assignment, by_person.get(assignment.annotator), copy.task))
        }
        # She had it open when it was taken back, and is paid for it.
        latest = {each.annotator: each for each in copy.assignments}
        for name, answer in by_person.items():
            is_paid = answer.outcome is Outcome.SUBMITTED and answer.task_id == copy.task.id
            if is_paid and name in latest and latest[name].state in TAKEN_BACK:
                endings[latest[name]] = State.DONE
        for assignment, ending in endings.items():
            assignment.close(ending, self._now)
        return bool(endings)


def _raw(answer: Submission, annotation: Annotation, note: Note) -> RawSubmission:
    return RawSubmission(
        note_key=note.key,
        annotation_key=annotation.key,
        digest=answer.digest,
        skipped=answer.skipped,
        created=answer.created,
        updated=answer.updated,
        seconds=answer.seconds,
        result=answer.result,
    )


def _is_same_version(answer: Submission, known: Annotation) -> bool:
    return (answer.id, answer.updated) == (known.studio_id, known.updated)


def _replaces(answer: Submission, known: Annotation, now: datetime) -> bool:
    """Of one person's answers, a submission outranks a skip, and the later the earlier."""
    if known.outcome is Outcome.DELETED:
        return known.digest is None or answer.updated > known.updated
    if answer.skipped != (known.outcome is Outcome.SKIPPED):
        return not answer.skipped
    return answer.updated >= known.updated or known.updated > now + CLOCK_SLACK


def _content(annotation: Annotation) -> tuple[object, ...]:
    return annotation.outcome, annotation.updated, annotation.findings, annotation.ground_truth


def _ending(assignment: Assignment, answer: Annotation | None, task: Task) -> State | None:
    if answer and answer.outcome is Outcome.SUBMITTED:
        return State.DONE
    if assignment.task_id != task.id:
        return None
    if answer and answer.outcome is Outcome.SKIPPED and answer.task_id == task.id:
        return State.SKIPPED
    return State.TAKEN if task.submissions else None
