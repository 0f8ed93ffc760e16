"""Undoing an import, and nothing that people have done since."""

from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from cqaal.domain.activity import WorkerKind
from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import State
from cqaal.domain.imports import Import, ImportChange
from cqaal.domain.notes import Source
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.review import reassess
from cqaal.errors import NotFoundError
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.importing.clashes import rename
from cqaal.services.importing.staging import NOTES_AT_ONCE
from cqaal.services.in_hand import notes_in_hand
from cqaal.services.outside.choosing import remove_drafts
from cqaal.sources.interface import FILE
from cqaal.store.queries import batched
from cqaal.store.repository import Repository


class Undone(NamedTuple):
    removed: int
    restored: int
    kept: int  # new notes that somebody has worked on, or that a later import has changed


def find_import(repo: Repository, key: int | None) -> Import:
    """By default the latest that still stands."""
    record = next(iter(repo.imports.standing()), None) if key is None else repo.imports.get(key)
    if record is None:
        raise NotFoundError("this project has no such import")
    if record.undone:
        raise RefusalError(Obstacle.ALREADY_UNDONE)
    return record


def undo_import(
    context: ProjectContext, actor: str, key: int, progress: Progress = unwatched
) -> Undone:
    """It goes a batch at a time, so one that was killed goes on when repeated."""
    removed = restored = 0
    with context.in_place_of_the_worker(WorkerKind.QUEUES):  # or it might be writing one of them
        with context.reading() as repo:
            record, added = find_import(repo, key), repo.imports.added_by(key)
        in_hand = notes_in_hand(context, added)
        for number, batch in enumerate(context.in_turns(batched(added))):
            progress(number * NOTES_AT_ONCE, len(added))
            with context.changing() as repo:
                removed += _remove(repo, key, batch, in_hand)
        while context.read(lambda repo: repo.imports.changes_by(key, 1)):
            context.services.store.let_others_write()
            with context.changing() as repo:
                changes = repo.imports.changes_by(key, NOTES_AT_ONCE)
                restored += _revert(context, repo, actor, changes)
    if record.result.drafts:
        remove_drafts(context, actor, f"{FILE}{record.name}")
    undone = Undone(removed, restored, len(added) - removed)
    with context.changing() as repo:
        repo.notes.set_relatives_aside()
        find_import(repo, key).undone = context.now()
        counts = {f"notes_{name}": count for name, count in undone._asdict().items()}
        context.audit(repo, actor, "undo-import", file=record.name, **counts)
    return undone


def _remove(repo: Repository, key: int, keys: Collection[int], in_hand: Collection[int]) -> int:
    passages = chain.from_iterable(repo.passages.of_notes(keys).values())
    notes = [*repo.notes.by_keys(keys).values(), *passages]
    whole_of = {note.key: note.parent_key or note.key for note in notes}
    annotations = repo.annotations.of_notes(whole_of)
    submitted = (e for e in annotations if e.studio_id and e.outcome is not Outcome.SKIPPED)
    touched = {
        *in_hand,
        *repo.imports.changed_later(key, whole_of),
        *(note.key for note in notes if note.trusted_source is Source.REVIEW),
        *(each.note_key for each in submitted),
        *(each.note_key for each in annotations if each.amount),
        *(e.note_key for e in repo.assignments.of_notes(whole_of) if e.state is State.DONE),
    }
    staying = {whole for each, whole in whole_of.items() if each in touched}
    going = {each for each, whole in whole_of.items() if whole not in staying}
    for task in repo.tasks.of_notes(going):
        task.erased = True
    repo.remove(each for each in annotations if each.note_key in going)
    repo.notes.erase(going)
    return len(going.intersection(keys))


def _revert(
    context: ProjectContext, repo: Repository, actor: str, changes: Collection[ImportChange]
) -> int:
    notes = repo.notes.by_keys({each.note_key for each in changes})
    annotations = repo.annotations.by_note(notes)
    for change in changes:
        note, own = notes[change.note_key], annotations[change.note_key]
        repo.add(*change.revert(note, actor, context.now()))
        was_renamed = note.id == change.after.id != change.before.id
        if was_renamed and not repo.notes.by_ids([change.before.id]):
            rename(repo, note, change.before.id)
        added = [e for e in own if e.key in change.annotation_keys and e.studio_id is None]
        repo.remove(added)
        reassess(note, (each for each in own if each not in added))
    repo.imports.forget(changes)
    return len(notes)
