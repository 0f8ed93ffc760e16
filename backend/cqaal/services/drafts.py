"""Keeping an outside source's marks."""

from collections.abc import Mapping, Sequence

from cqaal.domain.drafts import Draft
from cqaal.domain.notes import Note
from cqaal.domain.pre_annotation import PreAnnotation, part_of
from cqaal.sources.interface import is_model
from cqaal.store.repository import Repository


def store_drafts(repo: Repository, source: str, marks: Mapping[int, PreAnnotation | None]) -> None:
    """By note key. A note that has been erased meanwhile is passed over."""
    known, new = repo.drafts.of_notes(marks), []
    for key, note in repo.notes.by_keys(marks).items():
        note.pre_annotated_by = None
        if draft := known.get((source, key)):
            draft.marks = marks[key]
        else:
            new.append(Draft(note_key=key, source=source, marks=marks[key]))
    repo.add(*new)


def pass_drafts_on(repo: Repository, note: Note, passages: Sequence[Note]) -> None:
    """A model is asked about each passage, but a file's drafts are for the whole note."""
    for (source, _), draft in repo.drafts.of_notes([note.key]).items():
        if draft.marks and not is_model(source):
            marks = {e.key: part_of(draft.marks, e.start, e.end) for e in passages}
            store_drafts(repo, source, marks)
