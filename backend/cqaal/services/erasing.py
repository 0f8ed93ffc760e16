"""Erasing notes on purpose: here, in Label Studio, and from the models that learned them."""

from collections.abc import Collection
from dataclasses import dataclass

from cqaal.domain.activity import Lane
from cqaal.domain.notes import Erasure, Note
from cqaal.errors import CqaalError, InputError, NotFoundError, StudioError
from cqaal.labelstudio.project import StudioProject
from cqaal.services.context import Campaign
from cqaal.store.repository import Book


@dataclass(frozen=True, slots=True)
class Traces:
    """What goes with some notes."""

    annotations: int
    tasks: int
    models: int
    twins: tuple[str, ...]  # the ids of other notes with the same text, which stay


def traces_of(campaign: Campaign, ids: Collection[str]) -> Traces:
    with campaign.reading() as book:
        notes = find_notes(book, ids)
        keys, digests = [note.key for note in notes], {note.digest for note in notes}
        twins = [note for note in book.notes.by_digests(digests) if note.key not in keys]
        return Traces(
            annotations=sum(note.opinions for note in notes),
            tasks=len(book.tasks.of_notes(keys)),
            models=len(_learners(campaign, book, digests - _learned(twins))),
            twins=tuple(note.id for note in twins),
        )


def erase_notes(campaign: Campaign, actor: str, ids: Collection[str]) -> bool:
    """Returns whether Label Studio has deleted their tasks. If not, the worker keeps trying."""
    with campaign.in_place_of_the_worker(Lane.QUEUES):  # or it might be writing one of them
        with campaign.changing() as book:
            notes = find_notes(book, ids)
            keys = [note.key for note in notes]
            for task in book.tasks.of_notes(keys):
                task.erased = True
            for annotation in book.annotations.of_notes(keys):
                annotation.delete()
            for note in notes:
                book.add(Erasure(note_key=note.key, digest=note.digest, origin=note.origin))
                campaign.audit(book, actor, "erase", note=note.id)
            book.notes.erase(keys)
            book.notes.set_relatives_aside()
        delete_erased_models(campaign)
        try:
            delete_erased_tasks(campaign, campaign.workspace())
        except (StudioError, InputError):
            with campaign.reading() as book:
                return not book.tasks.erased()
    return True


def delete_erased_tasks(campaign: Campaign, workspace: StudioProject) -> None:
    with campaign.reading() as book:
        tasks = book.tasks.erased()
    for task in tasks:
        workspace.delete_task(task.id, task.created)
        with campaign.writing() as book:
            book.remove(book.tasks.by_ids([task.id]).values())


def delete_erased_models(campaign: Campaign) -> None:
    """A model holds fragments of its notes. One that was being fitted goes once it is saved."""
    with campaign.reading() as book:
        digests = {erasure.digest for erasure in book.notes.erasures()}
        names = _learners(campaign, book, digests - _learned(book.notes.by_digests(digests)))
    if not names:
        return
    with campaign.changing() as book:
        for version in book.versions.stored():
            version.pruned = version.name in names
        if book.project.published in names:
            book.project.published, book.project.pinned = None, False
            book.project.retrain_requested = True
    for name in names:
        campaign.services.models.remove(campaign.project_id, name)


def find_notes(book: Book, ids: Collection[str]) -> list[Note]:
    notes = book.notes.by_ids(ids)
    if unknown := [note_id for note_id in ids if note_id not in notes]:
        raise NotFoundError(f"this project has no note {unknown[0]!r}")
    return list(notes.values())


def _learned(notes: Collection[Note]) -> set[str]:
    return {note.digest for note in notes if note.opinions or note.spans is not None}


def _learners(campaign: Campaign, book: Book, digests: set[str]) -> set[str]:
    def has_learned(version: str) -> bool:
        try:
            return bool(digests & campaign.services.models.learned(campaign.project_id, version))
        except CqaalError:  # unreadable, so it may have
            return True

    return {each.name for each in book.versions.stored() if digests and has_learned(each.name)}
