"""The repository's queries, each confined to one project."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, TypeVar

from sqlalchemy import (
    ColumnElement,
    Select,
    Table,
    and_,
    delete,
    func,
    or_,
    select,
    true,
    update,
)
from sqlalchemy.orm import Session

from cqaal.domain.annotations import Annotation, Outcome, Presence, RawSubmission
from cqaal.domain.assignments import OPEN_STATES, Assignment
from cqaal.domain.background import BackgroundJob
from cqaal.domain.drafts import Draft
from cqaal.domain.ledger import PaidWork, Payment
from cqaal.domain.notes import Task
from cqaal.domain.versions import ModelVersion
from cqaal.store import tables
from cqaal.store.tables import annotations, assignments, model_versions, notes, tasks

R = TypeVar("R")
V = TypeVar("V")

ERASED = "erased"  # in `Session.info`, once a note has been
MISSING = and_(
    annotations.c.presence == Presence.MISSING, annotations.c.outcome == Outcome.SUBMITTED
)
PENDING = annotations.c.pending == true()  # SQLite uses no index for the bare column
_BATCH = 2000  # well under the parameters that either database takes in one statement


@dataclass(frozen=True, slots=True)
class Tally:
    """One person's work so far."""

    submitted: int = 0
    skipped: int = 0
    amount: float = 0.0
    last_active: datetime | None = None


def batched(values: Collection[V]) -> Iterator[list[V]]:
    listed = list(values)
    return (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))


class Queries(Generic[R]):
    record: type[R]
    table: ClassVar[Table]

    def __init__(self, session: Session, project_id: int) -> None:
        self._session = session
        self._project_id = project_id
        self._ours = self.table.c.project_id == project_id

    def get(self, key: int) -> R | None:
        return self._session.scalar(self._query(self.table.c.key == key))

    def _query(self, *conditions: ColumnElement[bool]) -> Select[R]:
        return select(self.record).where(self._ours, *conditions)

    def _list(self, query: Select[R]) -> list[R]:
        return list(self._session.scalars(query))

    def _among(self, column: ColumnElement[Any], values: Collection[Any]) -> list[R]:
        # Checked here, since SQLite would scan by project where it could seek by `column`.
        ours = self.table.c.project_id + 0 == self._project_id
        in_project = ours if column.name in ("key", "note_key") else self._ours
        return [
            record
            for batch in batched(values)
            for record in self._list(select(self.record).where(in_project, column.in_(batch)))
        ]


class TaskQueries(Queries[Task]):
    record = Task
    table = tables.tasks

    def by_ids(self, ids: Collection[int]) -> dict[int, Task]:
        return {task.id: task for task in self._among(tasks.c.id, ids)}

    def of_notes(self, keys: Collection[int]) -> list[Task]:
        return sorted(self._among(tasks.c.note_key, keys), key=lambda task: task.id)

    def times(self) -> dict[int, datetime | None]:
        """By id, when each last changed."""
        query = select(tasks.c.id, tasks.c.updated).where(self._ours)
        return dict(self._session.execute(query).all())

    def changed_since(self, moment: datetime) -> set[int]:
        """Their ids, with those of the tasks that we wrote and have not read back."""
        changed = or_(tasks.c.updated.is_(None), tasks.c.updated >= moment)
        return set(self._session.scalars(select(tasks.c.id).where(self._ours, changed)))

    def unchanged_since(self, moment: datetime) -> tuple[int, datetime | None]:
        """How many others there are, and when the last of them changed."""
        query = select(func.count(), func.max(tasks.c.updated))
        count, last = self._session.execute(query.where(self._ours, tasks.c.updated < moment)).one()
        return count, last

    def erased(self) -> list[Task]:
        return self._list(self._query(tasks.c.note_key.is_(None), tasks.c.erased))

    def totals(self) -> tuple[int, int]:
        """How many tasks there are, and how many submissions and skips on them."""
        query = select(func.count(), func.sum(tasks.c.submissions + tasks.c.skips)).where(
            self._ours
        )
        count, answers = self._session.execute(query).one()
        return count, answers or 0

    def assigned(self) -> list[Task]:
        """The tasks that stand in somebody's queue in Label Studio."""
        return self._list(self._query(tasks.c.rank.is_not(None), tasks.c.submissions == 0))

    def want_predictions(self, ids: Collection[int]) -> None:
        for batch in batched(ids):
            wanted = update(tasks).where(self._ours, tasks.c.id.in_(batch))
            self._session.execute(wanted.values(wants_prediction=True))

    def wanting_predictions(self) -> list[Task]:
        return self._list(self._query(tasks.c.wants_prediction).order_by(tasks.c.id))


class AnnotationQueries(Queries[Annotation]):
    record = Annotation
    table = tables.annotations

    def of_notes(self, keys: Collection[int]) -> list[Annotation]:
        """Oldest first."""
        found = self._among(annotations.c.note_key, keys)
        return sorted(found, key=lambda annotation: (annotation.created, annotation.key))

    def by_note(self, keys: Collection[int]) -> dict[int, list[Annotation]]:
        """The same, as a list for each of the keys."""
        grouped: dict[int, list[Annotation]] = {key: [] for key in keys}
        for annotation in self.of_notes(keys):
            grouped[annotation.note_key or 0].append(annotation)
        return grouped

    def of_tasks(self, ids: Collection[int]) -> list[Annotation]:
        return self._among(annotations.c.task_id, ids)

    def all(self) -> list[Annotation]:
        return self._list(self._query())

    def missing(self) -> list[Annotation]:
        """The submitted ones that Label Studio has lost, and on which no manager has decided."""
        return self._list(self._query(MISSING).order_by(annotations.c.key))

    def pending(self) -> list[Annotation]:
        return self._list(self._query(PENDING).order_by(annotations.c.key))

    def submissions(self, note_keys: Collection[int]) -> list[RawSubmission]:
        """In the order in which they were seen."""
        columns = tables.submissions.c
        query = select(RawSubmission).order_by(columns.key)
        return [
            each
            for batch in batched(note_keys)
            for each in self._session.scalars(query.where(columns.note_key.in_(batch)))
            if each.project_id == self._project_id
        ]

    def undecided(self) -> tuple[int, int]:
        """How many are missing, and how many pending."""
        missing, pending = (
            self._session.scalar(select(func.count()).where(self._ours, condition)) or 0
            for condition in (MISSING, PENDING)
        )
        return missing, pending

    def payments(self, since: datetime | None, until: datetime | None) -> Iterator[PaidWork]:
        """Those booked in that time, by annotator and time."""
        columns = tables.payments.c
        query = (
            select(Payment, annotations.c.annotator, notes.c.id, annotations.c.outcome)
            .join(annotations, annotations.c.key == columns.annotation_key)
            .outerjoin(notes, notes.c.key == annotations.c.note_key)
            .where(self._ours)
            .order_by(annotations.c.annotator, columns.booked, columns.key)
        )
        if since:
            query = query.where(columns.booked >= since)
        if until:
            query = query.where(columns.booked < until)
        rows = self._session.execute(query.execution_options(yield_per=1000))
        return (PaidWork(*row) for row in rows)

    def last_paid(self) -> dict[str, datetime]:
        """By annotator, when their latest paid job was done."""
        columns = tables.payments.c
        query = (
            select(annotations.c.annotator, func.max(columns.worked))
            .join(annotations, annotations.c.key == columns.annotation_key)
            .where(self._ours, ~columns.is_edit)
        )
        return dict(self._session.execute(query.group_by(annotations.c.annotator)).all())

    def tallies(self) -> dict[str, Tally]:
        query = select(
            annotations.c.annotator,
            func.count().filter(annotations.c.outcome.in_([Outcome.SUBMITTED, Outcome.REVIEWED])),
            func.count().filter(annotations.c.outcome == Outcome.SKIPPED),
            func.sum(annotations.c.amount),
            func.max(annotations.c.updated),
        )
        rows = self._session.execute(query.where(self._ours).group_by(annotations.c.annotator))
        return {row[0]: Tally(*row[1:]) for row in rows}

    def spent(self) -> float:
        return self._session.scalar(select(func.sum(annotations.c.amount)).where(self._ours)) or 0.0


class AssignmentQueries(Queries[Assignment]):
    record = Assignment
    table = tables.assignments

    def open(self) -> list[Assignment]:
        """The proposed and queued ones, in queue order."""
        query = self._query(assignments.c.state.in_(OPEN_STATES))
        return self._list(query.order_by(assignments.c.key))

    def of_notes(self, keys: Collection[int]) -> list[Assignment]:
        found = self._among(assignments.c.note_key, keys)
        return sorted(found, key=lambda assignment: assignment.key)

    def of_annotator(self, name: str) -> list[Assignment]:
        return self._list(self._query(assignments.c.annotator == name))


class DraftQueries(Queries[Draft]):
    record = Draft
    table = tables.drafts

    def of_notes(self, keys: Collection[int]) -> dict[tuple[str, int], Draft]:
        """By source and note key."""
        return {(e.source, e.note_key): e for e in self._among(self.table.c.note_key, keys)}

    def forget(self, source: str) -> None:
        self._session.execute(delete(self.table).where(self._ours, self.table.c.source == source))


class JobQueries(Queries[BackgroundJob]):
    record = BackgroundJob
    table = tables.background_jobs

    def all(self) -> list[BackgroundJob]:
        """Oldest first. They are few, since none is kept for long."""
        return self._list(self._query().order_by(self.table.c.key))


class VersionQueries(Queries[ModelVersion]):
    record = ModelVersion
    table = tables.model_versions

    def latest(self) -> ModelVersion | None:
        return self._session.scalar(self._query().order_by(model_versions.c.key.desc()).limit(1))

    def named(self, name: str) -> ModelVersion | None:
        return self._session.scalar(self._query(model_versions.c.name == name))

    def stored(self) -> list[ModelVersion]:
        """Those that still have their files, oldest first."""
        return self._list(self._query(~model_versions.c.pruned).order_by(model_versions.c.key))
