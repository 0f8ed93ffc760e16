"""The queries about which notes are cut, and their passages."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, and_, delete, func, or_, select, update

from cqaal.domain.assignments import OPEN_STATES
from cqaal.domain.notes import Note, Role, Source
from cqaal.store.queries import Queries, batched
from cqaal.store.tables import assignments, notes, tasks


class PassageCounts(NamedTuple):
    cut_notes: int
    passages: int
    labelled: int  # by people, not by reuse or from their note's answer


class PassageQueries(Queries[Note]):
    record = Note
    table = notes

    def of_notes(self, keys: Collection[int]) -> dict[int, list[Note]]:
        """In text order, for each of these notes that has any."""
        found: dict[int, list[Note]] = {}
        for each in sorted(self._among(notes.c.parent_key, keys), key=lambda each: each.start):
            found.setdefault(each.parent_key or 0, []).append(each)
        return found

    def to_consider(self, limit: int, *, only_trusted: bool) -> list[Note]:
        """The pool's notes that could be cut, those with a trusted answer first."""
        queued = select(assignments.c.note_key).where(assignments.c.state.in_(OPEN_STATES))
        is_trusted = notes.c.trusted_at.is_not(None)
        query = select(notes.c.key).where(
            self._ours,
            notes.c.passages.is_(None),
            notes.c.role == Role.POOL,
            ~notes.c.held,
            is_trusted if only_trusted else or_(notes.c.opinions == 0, is_trusted),
            notes.c.key.not_in(queued),
        )
        keys = self._session.scalars(query.order_by(~is_trusted, notes.c.digest).limit(limit)).all()
        return sorted(self._among(notes.c.key, keys), key=lambda note: note.key)

    def leave_whole(self, shorter_than: int | None) -> None:
        """Those not yet considered that have fewer characters, or all."""
        change = update(Note).where(self._ours, notes.c.passages.is_(None)).values(passages=0)
        if shorter_than is not None:
            change = change.where(func.length(notes.c.text) < shorter_than)
        self._session.execute(change)

    def with_new_answers(self) -> list[Note]:
        """The pool's cut notes whose passages lack their trusted answer, or have a former one."""
        is_stale = notes.c.passed_on.is_distinct_from(notes.c.trusted_at)
        return self._list(self._query(notes.c.passages > 0, notes.c.role == Role.POOL, is_stale))

    def join_untouched(self, keys: Collection[int] | None = None) -> None:
        """Delete the passages of these notes, or of all, unless anybody has had one of them."""
        if keys is not None and not keys:
            return
        query = select(notes.c.key).where(self._ours, notes.c.passages > 0)
        untouched = set(self._session.scalars(query.where(notes.c.key.not_in(self._touched()))))
        untouched &= untouched if keys is None else set(keys)
        for batch in batched(untouched):
            self._session.execute(delete(Note).where(self._ours, notes.c.parent_key.in_(batch)))
            change = update(Note).where(notes.c.key.in_(batch))
            self._session.execute(change.values(passages=None, passed_on=None))

    def counts(self) -> PassageCounts:
        cut = select(func.count(), func.coalesce(func.sum(notes.c.passages), 0))
        labelled = select(func.count()).where(self._ours, _IS_PASSAGE, _HAS_OWN_LABELS)
        cut_notes, passages = self._session.execute(
            cut.where(self._ours, notes.c.passages > 0)
        ).one()
        return PassageCounts(cut_notes, passages, self._session.scalar(labelled) or 0)

    def count_begun(self) -> int:
        """The notes of which some passages are labelled, and others not."""
        labelled = select(notes.c.parent_key).where(self._ours, _HAS_OWN_LABELS).correlate(None)
        query = select(func.count(notes.c.parent_key.distinct())).where(
            self._ours,
            notes.c.parent_key.in_(labelled),
            notes.c.role == Role.POOL,
            notes.c.opinions == 0,
            notes.c.trusted_at.is_(None),
        )
        return self._session.scalar(query) or 0

    def _touched(self) -> Select[int]:
        touched = or_(
            _HAS_OWN_LABELS,
            notes.c.held,
            notes.c.key.in_(select(assignments.c.note_key)),
            notes.c.key.in_(select(tasks.c.note_key)),
        )
        return select(notes.c.parent_key).where(self._ours, _IS_PASSAGE, touched).correlate(None)


_IS_PASSAGE = notes.c.parent_key.is_not(None)
_HAS_OWN_LABELS: ColumnElement[bool] = or_(
    notes.c.opinions > 0,
    and_(notes.c.trusted_at.is_not(None), notes.c.trusted_source != Source.PARENT),
)
