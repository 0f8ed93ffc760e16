"""The queries behind the pages' lists, each confined to one project."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Table, and_, delete, func, or_, select
from sqlalchemy.orm import Session

from cqaal.domain.activity import AuditEntry
from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import OPEN_STATES, Assignment, State
from cqaal.domain.imports import Import
from cqaal.domain.notes import Note, ReviewReason, Role, Source
from cqaal.domain.team_report import TeamReport
from cqaal.domain.versions import ModelVersion
from cqaal.planning.jobs import Purpose
from cqaal.store.paging import PAGE_SIZE, Page, nearest_page
from cqaal.store.tables import (
    annotations,
    assignments,
    audit_entries,
    imports,
    model_versions,
    notes,
    team_reports,
)

R = TypeVar("R")

_WORST_FIRST = (notes.c.review_weight.desc(), notes.c.key.desc())


@dataclass(frozen=True, slots=True)
class AssignmentFilter:
    """What is left empty does not narrow the list."""

    states: tuple[State, ...] = ()
    annotator: str | None = None
    purpose: Purpose | None = None
    round: int | None = None
    note_id: str | None = None
    withdrawn: bool = False


class Load(NamedTuple):
    """Open assignments."""

    jobs: int
    cost: float
    since: datetime
    last_key: int


class TimeWorked(NamedTuple):
    """One person's finished jobs. `timed` of them have a time."""

    timed: int = 0
    raw_seconds: float = 0.0
    paid_seconds: float = 0.0


class RecentWork(NamedTuple):
    """The timed jobs that were submitted in Label Studio, or edited there, over some time."""

    jobs: int
    amount: float
    began: datetime | None


class ReportQueries:
    """One project's."""

    def __init__(self, session: Session, project_id: int) -> None:
        self._session = session
        self._project_id = project_id

    def assignments(self, wanted: AssignmentFilter, page: int) -> Page[Assignment]:
        """Open ones in queue order, any others the latest first."""
        columns = assignments.c
        conditions = [
            column == value
            for column, value in (
                (columns.annotator, wanted.annotator),
                (columns.purpose, wanted.purpose),
                (columns.round, wanted.round),
            )
            if value is not None
        ]
        if wanted.states:
            conditions.append(columns.state.in_(wanted.states))
        our_notes = select(notes.c.key).where(self._ours(notes))
        if wanted.note_id is not None:
            named = our_notes.where(notes.c.id == wanted.note_id)
            passages = our_notes.where(notes.c.parent_key.in_(named.correlate(None)))
            conditions.append(columns.note_key.in_(named.union(passages)))
        if wanted.withdrawn:
            conditions.append(columns.note_key.in_(our_notes.where(notes.c.held)))
        if wanted.note_id is None and not wanted.withdrawn:
            # Left out where the notes imply it: SQLite would scan by project, not seek by note.
            conditions.append(self._ours(assignments))
        only_open = wanted.states and set(wanted.states) <= set(OPEN_STATES)
        # With + 0, SQLite sorts the keys of a covering index, and does not read rows in key order.
        order = columns.key if only_open else (columns.key + 0).desc()
        return self._page(Assignment, assignments, conditions, [order], page)

    def loads(self, state: State) -> dict[str, Load]:
        """By annotator."""
        columns = assignments.c
        # Grouped by the bare column, SQLite would walk every assignment in annotator order.
        name = columns.annotator.concat("").label("name")
        query = select(
            name,
            func.count(),
            func.sum(columns.estimated_cost),
            func.min(columns.created),
            func.max(columns.key),
        ).where(self._ours(assignments), columns.state == state)
        rows = self._session.execute(query.group_by(name))
        return {row[0]: Load(*row[1:]) for row in rows}

    def to_review(self, review_reason: ReviewReason | None, page: int) -> Page[Note]:
        """The worst first."""
        return self._page(
            Note, notes, [self._ours(notes), _up_for_review(review_reason)], _WORST_FIRST, page
        )

    def settled(self, page: int) -> Page[Note]:
        """The latest first."""
        conditions = [self._ours(notes), notes.c.trusted_source == Source.REVIEW]
        return self._page(Note, notes, conditions, [notes.c.trusted_at.desc()], page)

    def review_counts(self) -> dict[ReviewReason, int]:
        query = select(notes.c.review_reason, func.count()).where(
            self._ours(notes), _up_for_review(None)
        )
        return dict(self._session.execute(query.group_by(notes.c.review_reason)).all())

    def next_to_review(self, review_reason: ReviewReason | None, after: Note) -> int | None:
        """The key of the note that follows in the list, or else of the first other one."""
        others = (
            select(notes.c.key)
            .where(self._ours(notes), _up_for_review(review_reason), notes.c.key != after.key)
            .order_by(*_WORST_FIRST)
            .limit(1)
        )
        later = or_(
            notes.c.review_weight < after.review_weight,
            and_(notes.c.review_weight == after.review_weight, notes.c.key < after.key),
        )
        key: int | None = self._session.scalar(others.where(later)) or self._session.scalar(others)
        return key

    def untouched(self, limit: int, *, touched_patients: bool) -> list[Note]:
        """A sample of the pool's whole notes that were never given out, nor labelled.

        `touched_patients` says whether another note of their patient was.
        """
        given_out = select(assignments.c.note_key).where(self._ours(assignments))
        touched = or_(
            notes.c.opinions > 0, notes.c.trusted_at.is_not(None), notes.c.key.in_(given_out)
        )
        touched_groups = select(notes.c.group).where(self._ours(notes), touched).correlate(None)
        parents = select(notes.c.parent_key).where(self._ours(notes), touched).correlate(None)
        begun = func.coalesce(notes.c.key.in_(parents), False)
        keys = (
            select(notes.c.key)
            .where(self._ours(notes), notes.c.role == Role.POOL, ~notes.c.held, ~touched)
            .where(notes.c.parent_key.is_(None), ~begun)
            .where(func.coalesce(notes.c.group.in_(touched_groups), False) == touched_patients)
            .order_by(notes.c.digest)
            .limit(limit)
        )
        return self._in_order(Note, notes, self._session.scalars(keys).all())

    def compared_notes(self, limit: int) -> list[int]:
        """The keys of the last notes that have two annotations, or one and a trusted answer."""
        checked = and_(notes.c.opinions > 0, notes.c.trusted_at.is_not(None))
        query = select(notes.c.key).where(self._ours(notes), or_(notes.c.opinions > 1, checked))
        return sorted(self._session.scalars(query))[-limit:]

    def work_since(self, moment: datetime) -> RecentWork:
        columns = annotations.c  # only those of the index, so that no row is read
        query = select(
            func.count(), func.coalesce(func.sum(columns.amount), 0), func.min(columns.updated)
        ).where(
            self._ours(annotations),
            columns.outcome == Outcome.SUBMITTED,
            columns.updated >= moment,
            columns.paid_seconds > 0,  # an imported annotation has none
        )
        return RecentWork(*self._session.execute(query).one())

    def time_worked(self) -> dict[str, TimeWorked]:
        query = select(
            annotations.c.annotator,
            func.count(),
            func.sum(annotations.c.raw_seconds),
            func.sum(annotations.c.paid_seconds),
        ).where(self._ours(annotations), annotations.c.raw_seconds.is_not(None))
        rows = self._session.execute(query.group_by(annotations.c.annotator))
        return {name: TimeWorked(*figures) for name, *figures in rows}

    def audit(self, page: int) -> Page[AuditEntry]:
        """The latest first."""
        return self._latest_first(AuditEntry, audit_entries, page)

    def imports(self, page: int) -> Page[Import]:
        """The latest first."""
        return self._latest_first(Import, imports, page)

    def versions(self, page: int, *, only_stored: bool = False) -> Page[ModelVersion]:
        """The latest first."""
        conditions = [self._ours(model_versions), *[~model_versions.c.pruned] * only_stored]
        order = [model_versions.c.key.desc()]
        return self._page(ModelVersion, model_versions, conditions, order, page)

    def learning_curve(self, most: int) -> list[ModelVersion]:
        """The last version at each sum spent, of those that are scored as the latest one is.

        A longer curve is thinned evenly, and keeps its first and last version.
        """
        columns = model_versions.c
        query = select(columns.key, columns.spent, columns.scoring).where(
            self._ours(model_versions), columns.scores.is_not(None), ~columns.rejected
        )
        scored = self._session.execute(query.order_by(columns.key)).all()
        keys = list(
            {row.spent: row.key for row in scored if row.scoring is scored[-1].scoring}.values()
        )
        if len(keys) > most:
            keys = [keys[index * (len(keys) - 1) // (most - 1)] for index in range(most)]
        return self._in_order(ModelVersion, model_versions, keys)

    def team(self) -> TeamReport | None:
        query = select(team_reports.c.report).where(self._ours(team_reports))
        report: TeamReport | None = self._session.scalar(query)
        return report

    def keep_team(self, report: TeamReport) -> None:
        self._session.execute(delete(team_reports).where(self._ours(team_reports)))
        self._session.execute(
            team_reports.insert().values(project_id=self._project_id, report=report)
        )

    def _ours(self, table: Table) -> ColumnElement[bool]:
        return table.c.project_id == self._project_id

    def _latest_first(self, record: type[R], table: Table, number: int) -> Page[R]:
        return self._page(record, table, [self._ours(table)], [table.c.key.desc()], number)

    def _page(
        self,
        record: type[R],
        table: Table,
        conditions: Sequence[ColumnElement[bool]],
        order: Sequence[ColumnElement[Any]],
        number: int,
    ) -> Page[R]:
        """Only the keys are sorted and skipped, which spares reading the long columns."""
        where = and_(*conditions)
        total = self._session.scalar(select(func.count()).where(where)) or 0
        number, offset = nearest_page(number, total)
        keys = select(table.c.key).where(where).order_by(*order)
        shown = self._session.scalars(keys.limit(PAGE_SIZE).offset(offset)).all()
        return Page(self._in_order(record, table, shown), number, total)

    def _in_order(self, record: type[R], table: Table, keys: Sequence[int]) -> list[R]:
        rows = self._session.execute(select(table.c.key, record).where(table.c.key.in_(keys)))
        found = dict(rows.all())
        return [found[key] for key in keys]


def _up_for_review(review_reason: ReviewReason | None) -> ColumnElement[bool]:
    return (
        notes.c.review_reason.is_not(None)
        if review_reason is None
        else notes.c.review_reason == review_reason
    )
