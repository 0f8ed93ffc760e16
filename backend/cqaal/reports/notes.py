"""A project's notes as a list, and all that has happened to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.assignments import Assignment
from cqaal.domain.imports import Import
from cqaal.domain.notes import Answer, Note, NoteStage
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import find_note, offers, why_not_given
from cqaal.store.notes import NoteFilter
from cqaal.store.paging import Page
from cqaal.store.repository import Repository


@dataclass(frozen=True, slots=True)
class NoteRow:
    """Its annotations include those of its passages."""

    note: Note
    stage: NoteStage
    annotations: Sequence[Annotation]

    @property
    def submitted(self) -> list[Annotation]:
        return [each for each in self.annotations if each.outcome is Outcome.SUBMITTED]

    @property
    def cost(self) -> float:
        return sum(each.amount for each in self.annotations)


@dataclass(frozen=True, slots=True)
class NoteStory:
    row: NoteRow
    parent: Note | None
    passages: Sequence[NoteRow]
    events: Sequence[tuple[datetime, Import | Assignment | Annotation | Answer]]  # oldest first
    takers: Mapping[str, float]  # who could be given it, and at what price
    is_in_passages: bool  # people have begun on those, so it is not labelled whole


def list_notes(context: ProjectContext, wanted: NoteFilter, number: int) -> Page[NoteRow]:
    with context.reading() as repo:
        keys = Page.cut(repo.notes.search(wanted), number)
        notes = repo.notes.by_keys(keys.rows)
        return Page(_rows(repo, [notes[key] for key in keys.rows]), keys.number, keys.total)


def note_story(context: ProjectContext, key: int) -> NoteStory:
    with context.reading() as repo:
        note = find_note(repo, key)
        row, *passages = _rows(repo, [note, *repo.passages.of_notes([key]).get(key, ())])
        jobs = repo.assignments.of_notes([key, *(each.note.key for each in passages)])
        record = repo.imports.get(note.import_key) if note.import_key else None
        events: list[tuple[datetime, Import | Assignment | Annotation | Answer]] = [
            *([(record.moment, record)] if record else []),
            *((each.created, each) for each in jobs),
            *((each.updated, each) for each in row.annotations),
            *((each.moment, each) for each in repo.notes.answers(key)),
        ]
        worked_on = {each.note_key for each in jobs} | {each.note_key for each in row.annotations}
        is_begun = bool(worked_on - {key})
        takers = {} if is_begun or why_not_given(note) else offers(repo, note, after_a_skip=True)
        parent = find_note(repo, note.parent_key) if note.parent_key else None
    return NoteStory(row, parent, passages, sorted(events, key=lambda e: e[0]), takers, is_begun)


def _rows(repo: Repository, notes: Sequence[Note]) -> list[NoteRow]:
    keys = {note.key: [note.key] for note in notes}
    for key, passages in repo.passages.of_notes(keys).items():
        keys[key] += (each.key for each in passages)
    stages = repo.notes.stages(list(keys))
    annotations = repo.annotations.by_note({key for own in keys.values() for key in own})
    return [
        NoteRow(note, stages[note.key], [e for key in keys[note.key] for e in annotations[key]])
        for note in notes
    ]
