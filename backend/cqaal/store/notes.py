"""The queries about one project's notes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass

from sqlalchemy import (
    ColumnElement,
    and_,
    bindparam,
    case,
    delete,
    func,
    or_,
    select,
    update,
)
from sqlalchemy.orm import Session

from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import OPEN_STATES, State
from cqaal.domain.notes import Answer, Erasure, Note, NoteStage, Role, Source, Trouble
from cqaal.domain.project import Project
from cqaal.store import tables
from cqaal.store.queries import ERASED, Queries, batched
from cqaal.store.tables import annotations, assignments, notes

_IS_WHOLE = notes.c.parent_key.is_(None)
_SPEAKS_FOR_ITSELF = or_(notes.c.passed_on.is_(None), notes.c.passed_on != notes.c.trusted_at)


@dataclass(frozen=True, slots=True)
class NoteCounts:
    """Every note is counted once. One that is cut is as far along as its furthest passage."""

    waiting: int = 0  # in the pool, unlabelled, and in nobody's queue
    proposed: int = 0  # in a round that waits for approval
    queued: int = 0
    annotated: int = 0
    trusted: int = 0
    gold: int = 0
    evaluation: int = 0
    set_aside: int = 0  # withdrawn by a manager, or related to a held-out note

    @property
    def total(self) -> int:
        return sum(astuple(self))

    @property
    def to_label(self) -> int:
        return self.waiting + self.proposed + self.queued


@dataclass(frozen=True, slots=True)
class NoteFilter:
    """What is left empty does not narrow the list."""

    words: str = ""  # in its text, its id or its patient
    stage: NoteStage | None = None
    settled: bool = False
    withdrawn: bool = False
    import_key: int | None = None


class NoteQueries(Queries[Note]):
    record = Note
    table = tables.notes

    _in_pool = notes.c.role == Role.POOL
    _unlabelled = and_(notes.c.opinions == 0, notes.c.trusted_at.is_(None))

    def __init__(self, session: Session, project: Project) -> None:
        super().__init__(session, project.id)
        self._project = project

    def by_keys(self, keys: Collection[int]) -> dict[int, Note]:
        return {note.key: note for note in self._among(notes.c.key, keys)}

    def by_ids(self, ids: Collection[str]) -> dict[str, Note]:
        return {note.id: note for note in self._among(notes.c.id, ids)}

    def by_digests(self, digests: Collection[str]) -> list[Note]:
        return sorted(self._among(notes.c.digest, digests), key=lambda note: note.key)

    def parents_of(self, passages: Iterable[Note]) -> dict[int, Note]:
        return self.by_keys({note.parent_key for note in passages if note.parent_key})

    def of_same_patient(self, note: Note, limit: int) -> list[Note]:
        """A passage's own note, and the patient's first few."""
        parent = list(self.parents_of([note]).values())
        query = self._query(notes.c.group == note.group, _IS_WHOLE, notes.c.key != note.key)
        return parent + (self._list(query.order_by(notes.c.key).limit(limit)) if note.group else [])

    def with_role(self, role: Role) -> list[Note]:
        return self._list(self._query(notes.c.role == role).order_by(notes.c.key))

    def keys_with_role(self, role: Role) -> set[int]:
        return set(
            self._session.scalars(select(notes.c.key).where(self._ours, notes.c.role == role))
        )

    def labelled(self, recent: int | None = None) -> list[Note]:
        """The pool's notes that have a trusted answer or a submitted annotation.

        `recent` leaves out the untrusted notes that none of so many last annotations is about,
        unless a second opinion is wanted.
        """
        has_a_say = or_(_SPEAKS_FOR_ITSELF, notes.c.opinions > 0)
        query = self._query(self._in_pool, ~self._unlabelled, has_a_say).order_by(notes.c.key)
        if recent is not None:
            ours = select(annotations.c.note_key).filter_by(project_id=self._project_id)
            last = ours.order_by(annotations.c.key.desc()).limit(recent)
            needed = or_(notes.c.trusted_at.is_not(None), notes.c.wants_second_opinion)
            query = query.where(needed | notes.c.key.in_(last))
        return self._list(query)

    def waiting(self, limit: int, offset: int = 0) -> list[Note]:
        """The pool's notes that could be given out, the highest priority first."""
        query = self._query(self._is_waiting())
        # Before any scoring, digests make the shortlist a sample rather than the file's top.
        ranked = query.order_by(notes.c.priority.desc(), notes.c.digest, notes.c.key)
        return self._list(ranked.limit(limit).offset(offset))

    def count_waiting(self) -> int:
        query = select(func.count()).where(self._ours, self._is_waiting())
        return self._session.scalar(query) or 0

    def count_waiting_passages(self) -> int:
        query = select(func.count()).where(self._ours, ~_IS_WHOLE, self._is_waiting())
        return self._session.scalar(query) or 0

    def skipped(self) -> list[Note]:
        """The waiting notes that somebody has skipped."""
        skips = select(annotations.c.note_key).filter_by(
            project_id=self._project_id, outcome=Outcome.SKIPPED
        )
        return self._list(self._query(notes.c.key.in_(skips), self._is_waiting()))

    def sample(self, limit: int) -> list[Note]:
        """Of the pool's whole notes, cut or not. It changes little as notes come and go."""
        query = self._query(self._in_pool, _IS_WHOLE, ~notes.c.held)
        return self._list(query.order_by(notes.c.digest).limit(limit))

    def unlabelled_texts(self, limit: int) -> list[str]:
        """A sample of the pool that changes little as notes come and go."""
        # A model that learned an erased note's twin would be deleted for it, again and again.
        erased = select(tables.erasures.c.digest).filter_by(project_id=self._project_id)
        query = select(notes.c.text).where(self._ours, self._in_pool, self._unlabelled, _IS_WHOLE)
        query = query.where(~notes.c.held, notes.c.digest.not_in(erased))
        return list(self._session.scalars(query.order_by(notes.c.digest).limit(limit)))

    def unscored(self, stage: str) -> list[int]:
        """The keys of the unlabelled pool notes whose priority is not from this stage."""
        stale = notes.c.scored_by.is_distinct_from(stage)
        query = select(notes.c.key).where(self._ours, self._is_waiting(), stale)
        return sorted(self._session.scalars(query))

    def set_priorities(self, stage: str, priorities: Mapping[int, float]) -> None:
        if priorities:
            change = update(notes).where(self._ours, notes.c.key == bindparam("note"))
            rows = [{"note": key, "priority": value} for key, value in priorities.items()]
            self._session.execute(change.values(scored_by=stage), rows)

    def answers(self, key: int) -> list[Answer]:
        """Every trusted answer that the note has had, oldest first."""
        query = select(Answer).filter_by(project_id=self._project_id, note_key=key)
        return list(self._session.scalars(query.order_by(tables.answers.c.key)))

    def trusted(self) -> list[Note]:
        """Those with a trusted answer, whatever their role."""
        return self._list(self._query(notes.c.trusted_at.is_not(None)).order_by(notes.c.key))

    def first_trusted(self, limit: int) -> list[Note]:
        """Of the pool's, those that have had their answer the longest."""
        query = self._query(self._in_pool, notes.c.trusted_at.is_not(None), ~notes.c.held)
        query = query.where(_SPEAKS_FOR_ITSELF)
        return self._list(query.order_by(notes.c.trusted_at, notes.c.key).limit(limit))

    def troubled(self) -> list[Note]:
        return self._list(self._query(notes.c.trouble.is_not(None)).order_by(notes.c.key))

    def trouble_counts(self) -> dict[Trouble, int]:
        query = select(notes.c.trouble, func.count()).where(notes.c.trouble.is_not(None))
        return dict(self._session.execute(query.where(self._ours).group_by(notes.c.trouble)).all())

    def erasures(self) -> list[Erasure]:
        return list(self._session.scalars(select(Erasure).filter_by(project_id=self._project_id)))

    def batches(self) -> Iterator[list[Note]]:
        """All notes, in the order in which they came."""
        query = select(notes.c.key).where(self._ours).order_by(notes.c.key)
        for keys in batched(self._session.scalars(query).all()):
            found = self.by_keys(keys)
            yield [found[key] for key in keys]

    def whole_after(self, key: int, limit: int) -> list[Note]:
        """The next of the notes that are no passages, in the order in which they came."""
        return self._list(
            self._query(_IS_WHOLE, notes.c.key > key).order_by(notes.c.key).limit(limit)
        )

    def with_labels(self) -> list[Note]:
        """The labelled notes and passages, the latter's twins, and the notes that those are in."""
        ours = (
            select(notes.c.digest).where(self._ours, ~_IS_WHOLE, ~self._unlabelled).correlate(None)
        )
        is_marked = or_(~self._unlabelled, ~_IS_WHOLE & notes.c.digest.in_(ours))
        return self._list(
            self._query(or_(is_marked, self._has_passage(is_marked))).order_by(notes.c.key)
        )

    def counts(self) -> NoteCounts:
        stage = self._stage().label("stage")
        rows = self._session.execute(
            select(stage, func.count()).where(self._ours, _IS_WHOLE).group_by(stage)
        )
        return NoteCounts(**{stage: count for stage, count in rows})  # noqa: C416

    def count_worked_on(self) -> int:
        """The notes on which, or on a passage of which, somebody has handed in an annotation."""
        whole = func.coalesce(notes.c.parent_key, notes.c.key)
        query = select(func.count(whole.distinct())).where(self._ours, notes.c.opinions > 0)
        return self._session.scalar(query) or 0

    def stages(self, keys: Collection[int]) -> dict[int, NoteStage]:
        query = select(notes.c.key, self._stage()).where(notes.c.key.in_(keys))
        return {key: NoteStage(stage) for key, stage in self._session.execute(query)}

    def search(self, wanted: NoteFilter) -> list[int]:
        """The keys of the whole notes that fit, in the order in which they came."""
        # With + 0, SQLite reads the texts in the table's own order.
        ours = notes.c.project_id + 0 == self._project_id if wanted.words else self._ours
        query = select(notes.c.key).where(ours, _IS_WHOLE)
        if wanted.stage:
            query = query.where(self._stage() == wanted.stage.value)
        if wanted.settled:
            is_settled = notes.c.trusted_source == Source.REVIEW
            query = query.where(is_settled | self._has_passage(is_settled))
        if wanted.withdrawn:
            query = query.where(notes.c.held)
        if wanted.import_key:
            query = query.where(notes.c.import_key == wanted.import_key)
        if wanted.words:
            query = query.where(self._has_words(wanted.words))
        return sorted(self._session.scalars(query))

    def set_relatives_aside(self, keys: range | None = None) -> None:
        """Give `Role.RELATED` to exactly those notes that would leak a held-out one.

        `keys` spares the others a look, where nothing but these notes has changed.
        """
        other = notes.alias()
        held_out = and_(
            other.c.project_id == self._project_id, other.c.role.in_([Role.GOLD, Role.EVALUATION])
        )
        related = or_(
            notes.c.digest.in_(select(other.c.digest).where(held_out)),
            notes.c.group.in_(select(other.c.group).where(held_out)),
        )
        # `related` is NULL, not false, for a note with no group.
        is_related = func.coalesce(related, False)
        outside_the_pool = select(other.c.key).where(
            other.c.project_id == self._project_id, other.c.passages > 0, other.c.role != Role.POOL
        )
        follows = notes.c.parent_key.in_(outside_the_pool)
        for was, becomes, condition in (
            (Role.POOL, Role.RELATED, _IS_WHOLE & is_related),
            (Role.RELATED, Role.POOL, _IS_WHOLE & ~is_related & ~notes.c.held),
            (Role.POOL, Role.RELATED, follows),
            (Role.RELATED, Role.POOL, ~_IS_WHOLE & ~follows),
        ):
            moved = update(Note).where(self._ours, notes.c.role == was, condition)
            if keys is not None:
                moved = moved.where(notes.c.key.between(keys.start, keys.stop - 1))
            self._session.execute(
                moved.values(role=becomes), execution_options={"synchronize_session": "fetch"}
            )

    def erase(self, keys: Collection[int]) -> None:
        """Delete these notes with all their history. What was paid for them stays on record."""
        self._session.flush()
        self._session.info[ERASED] = True
        for batch in batched(keys):
            self._session.execute(delete(notes).where(self._ours, notes.c.key.in_(batch)))

    def _stage(self) -> ColumnElement[str]:
        queued, proposed = self._queued([State.QUEUED]), self._queued([State.PROPOSED])
        stages = (
            (notes.c.role == Role.EVALUATION, NoteStage.EVALUATION),
            (notes.c.role == Role.GOLD, NoteStage.GOLD),
            (notes.c.role == Role.RELATED, NoteStage.SET_ASIDE),
            (notes.c.trusted_at.is_not(None), NoteStage.TRUSTED),
            (or_(notes.c.opinions > 0, self._has_passage(~self._unlabelled)), NoteStage.ANNOTATED),
            (or_(queued, self._has_passage(queued)), NoteStage.QUEUED),
            (or_(proposed, self._has_passage(proposed)), NoteStage.PROPOSED),
            (notes.c.held, NoteStage.SET_ASIDE),
        )
        return case(*((when, stage.value) for when, stage in stages), else_=NoteStage.WAITING.value)

    def _has_words(self, words: str) -> ColumnElement[bool]:
        """SQLite's LIKE ignores the case of ASCII letters alone, so others are tried in turn."""
        is_sqlite = self._session.get_bind().dialect.name == "sqlite"
        cases = (words, words.lower(), words.upper(), words.title())
        spellings = {each.encode().lower(): each for each in cases}.values()
        return or_(
            *(
                (column.contains if is_sqlite else column.icontains)(each, autoescape=True)
                for column in (notes.c.id, notes.c.group, notes.c.text)
                for each in spellings
            )
        )

    def _is_waiting(self) -> ColumnElement[bool]:
        """A passage does not if its note is labelled or withdrawn, or a twin's labels will do."""
        whole = notes.c.passages == 0
        if not self._project.options.cuts_notes:
            whole |= notes.c.passages.is_(None)
        ours = select(notes.c.key).where(self._ours).correlate(None)
        closed = ours.where(notes.c.passages > 0, or_(~self._unlabelled, notes.c.held))
        taken = ours.with_only_columns(notes.c.digest).where(
            self._in_pool, or_(~self._unlabelled, self._queued())
        )
        is_wanted = and_(notes.c.parent_key.not_in(closed), notes.c.digest.not_in(taken))
        is_free = and_(self._in_pool, self._unlabelled, ~notes.c.held, ~self._queued())
        return and_(is_free, whole, or_(_IS_WHOLE, is_wanted))

    def _has_passage(self, condition: ColumnElement[bool]) -> ColumnElement[bool]:
        parents = select(notes.c.parent_key).where(self._ours, ~_IS_WHOLE, condition)
        return notes.c.key.in_(parents.correlate(None))

    def _queued(self, states: Collection[State] = OPEN_STATES) -> ColumnElement[bool]:
        is_open = and_(
            assignments.c.project_id == self._project_id, assignments.c.state.in_(states)
        )
        return notes.c.key.in_(select(assignments.c.note_key).where(is_open))
