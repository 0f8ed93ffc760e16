"""The queries behind `campaign.reports.source`, each confined to one project."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Table, and_, delete, func, or_, select
from sqlalchemy.orm import Session

from cqaal.campaign.records import (
    OPEN_STATES,
    Annotation,
    Assignment,
    AuditEntry,
    Doubt,
    Note,
    Outcome,
    Role,
    State,
)
from cqaal.campaign.reports.source import (
    PAGE_SIZE,
    AssignmentFilter,
    Labour,
    Load,
    Page,
    TeamReport,
    last_page,
)
from cqaal.store.reports_tables import team_reports
from cqaal.store.tables import annotations, assignments, audit_entries, notes

R = TypeVar("R")
Conditions = list[ColumnElement[bool]]

_WORST_FIRST = (notes.c.doubt_weight.desc(), notes.c.key.desc())


class SqlReports:
    def __init__(self, session: Session, project_id: int) -> None:
        self._session = session
        self._project_id = project_id

    def assignments(self, wanted: AssignmentFilter, page: int) -> Page[Assignment]:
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
            conditions.append(columns.note_key.in_(our_notes.where(notes.c.id == wanted.note_id)))
        if wanted.withdrawn:
            conditions.append(columns.note_key.in_(our_notes.where(notes.c.held)))
        only_open = wanted.states and set(wanted.states) <= set(OPEN_STATES)
        order = columns.key if only_open else columns.key.desc()
        return self._page(Assignment, assignments, conditions, [order], page)

    def loads(self, state: State) -> dict[str, Load]:
        # Summed here: asked to group, SQLite would walk every assignment in annotator order.
        query = select(assignments.c.annotator, assignments.c.estimated_cost).where(
            self._ours(assignments), assignments.c.state == state
        )
        loads: dict[str, Load] = {}
        for name, cost in self._session.execute(query):
            so_far = loads.get(name, Load())
            loads[name] = Load(so_far.count + 1, so_far.cost + cost)
        return loads

    def doubted(self, doubt: Doubt | None, page: int) -> Page[Note]:
        return self._page(Note, notes, _doubted(doubt), _WORST_FIRST, page)

    def doubt_counts(self) -> dict[Doubt, int]:
        query = select(notes.c.doubt, func.count()).where(self._ours(notes), *_doubted(None))
        return dict(self._session.execute(query.group_by(notes.c.doubt)).all())

    def next_doubted(self, doubt: Doubt | None, after: Note) -> int | None:
        others = (
            select(notes.c.key)
            .where(self._ours(notes), *_doubted(doubt), notes.c.key != after.key)
            .order_by(*_WORST_FIRST)
            .limit(1)
        )
        later = or_(
            notes.c.doubt_weight < after.doubt_weight,
            and_(notes.c.doubt_weight == after.doubt_weight, notes.c.key < after.key),
        )
        return self._session.scalar(others.where(later)) or self._session.scalar(others)

    def untouched(self, limit: int) -> list[Note]:
        given_out = select(assignments.c.note_key).where(self._ours(assignments))
        touched = or_(
            notes.c.opinions > 0, notes.c.trusted_at.is_not(None), notes.c.key.in_(given_out)
        )
        touched_groups = select(notes.c.group).where(self._ours(notes), touched).correlate(None)
        keys = (
            select(notes.c.key)
            .where(self._ours(notes), notes.c.role == Role.POOL, ~notes.c.held, ~touched)
            .order_by(func.coalesce(notes.c.group.in_(touched_groups), False), notes.c.digest)
            .limit(limit)
        )
        return self._in_order(Note, notes, self._session.scalars(keys).all())

    def compared_notes(self) -> list[int]:
        checked = and_(notes.c.opinions > 0, notes.c.trusted_at.is_not(None))
        query = select(notes.c.key).where(self._ours(notes), or_(notes.c.opinions > 1, checked))
        return sorted(self._session.scalars(query))

    def recent_work(self, limit: int) -> list[tuple[datetime, float]]:
        query = select(annotations.c.created, annotations.c.amount).where(
            annotations.c.project_id + 0 == self._project_id,  # + 0: walk back along the key
            annotations.c.studio_id.is_not(None),
            annotations.c.outcome == Outcome.SUBMITTED,
        )
        rows = self._session.execute(query.order_by(annotations.c.key.desc()).limit(limit))
        return sorted(((created, amount) for created, amount in rows), reverse=True)

    def labour(self) -> dict[str, Labour]:
        query = select(
            annotations.c.annotator,
            func.count(),
            func.sum(annotations.c.raw_seconds),
            func.sum(annotations.c.paid_seconds),
        ).where(self._ours(annotations), annotations.c.raw_seconds.is_not(None))
        rows = self._session.execute(query.group_by(annotations.c.annotator))
        return {name: Labour(*figures) for name, *figures in rows}

    def jobs(
        self, since: datetime | None, until: datetime | None
    ) -> Iterator[tuple[Annotation, str | None]]:
        query = (
            select(Annotation, notes.c.id)
            .outerjoin(notes, notes.c.key == annotations.c.note_key)
            .where(self._ours(annotations), annotations.c.studio_id.is_not(None))
            .order_by(annotations.c.annotator, annotations.c.created, annotations.c.key)
        )
        if since:
            query = query.where(annotations.c.created >= since)
        if until:
            query = query.where(annotations.c.created < until)
        for annotation, note_id in self._session.execute(query.execution_options(yield_per=1000)):
            yield annotation, note_id

    def audit(self, page: int) -> Page[AuditEntry]:
        return self._page(AuditEntry, audit_entries, [], [audit_entries.c.key.desc()], page)

    def team(self) -> TeamReport | None:
        return self._session.scalar(select(team_reports.c.report).where(self._ours(team_reports)))

    def keep_team(self, report: TeamReport) -> None:
        self._session.execute(delete(team_reports).where(self._ours(team_reports)))
        self._session.execute(
            team_reports.insert().values(project_id=self._project_id, report=report)
        )

    def _ours(self, table: Table) -> ColumnElement[bool]:
        return table.c.project_id == self._project_id

    def _page(
        self,
        record: type[R],
        table: Table,
        conditions: Conditions,
        order: Sequence[ColumnElement[Any]],
        number: int,
    ) -> Page[R]:
        """The page of that number, or the nearest that exists. Only keys are sorted."""
        where = and_(self._ours(table), *conditions)
        total = self._session.scalar(select(func.count()).where(where)) or 0
        number = min(max(number, 1), last_page(total))
        keys = select(table.c.key).where(where).order_by(*order)
        shown = self._session.scalars(keys.limit(PAGE_SIZE).offset((number - 1) * PAGE_SIZE)).all()
        return Page(self._in_order(record, table, shown), number, total)

    def _in_order(self, record: type[R], table: Table, keys: Sequence[int]) -> list[R]:
        rows = self._session.execute(select(table.c.key, record).where(table.c.key.in_(keys)))
        found = dict(rows.all())
        return [found[key] for key in keys]


def _doubted(doubt: Doubt | None) -> Conditions:
    return [notes.c.doubt.is_not(None) if doubt is None else notes.c.doubt == doubt]
