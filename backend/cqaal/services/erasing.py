"""Erasing notes on purpose: here, in Label Studio, and from the models that learned them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

from cqaal.domain.activity import WorkerKind
from cqaal.domain.notes import Erasure, Note
from cqaal.errors import CqaalError, InputError, LabelStudioError, NotFoundError
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.services.context import ProjectContext
from cqaal.store.repository import Repository


@dataclass(frozen=True, slots=True)
class Traces:
    """What goes with some notes."""

    annotations: int
    tasks: int
    models: int
    twins: tuple[str, ...]  # the ids of other notes with the same text, which stay


def traces_of(context: ProjectContext, ids: Collection[str], *, quickly: bool = False) -> Traces:
    """`quickly` counts every model, and does not read which of them have learned the notes."""
    with context.reading() as repo:
        notes = _with_their_passages(repo, ids)
        keys, digests = [note.key for note in notes], {note.digest for note in notes}
        twins = [note for note in repo.notes.by_digests(digests) if note.key not in keys]
        unlearned = digests - _learned(twins)
        return Traces(
            annotations=sum(note.opinions for note in notes),
            tasks=len(repo.tasks.of_notes(keys)),
            models=len(repo.versions.stored() if quickly else _learners(context, repo, unlearned)),
            twins=tuple(note.id for note in twins if note.parent_key is None),
        )


def erase_notes(context: ProjectContext, actor: str, ids: Collection[str]) -> bool:
    """Returns whether Label Studio has deleted their tasks. If not, the worker keeps trying."""
    with context.in_place_of_the_worker(WorkerKind.QUEUES):  # or it might be writing one of them
        with context.changing() as repo:
            notes = _with_their_passages(repo, ids)
            keys = [note.key for note in notes]
            for task in repo.tasks.of_notes(keys):
                task.erased = True
            for annotation in repo.annotations.of_notes(keys):
                annotation.delete()
            for note in notes:
                repo.add(Erasure(note_key=note.key, digest=note.digest, origin=note.origin))
                if note.parent_key is None:
                    context.audit(repo, actor, "erase", note=note.id)
            repo.notes.erase(keys)
            repo.notes.set_relatives_aside()
        context.services.models.clear_teacher_cache(context.project_id)
        context.services.job_files.clear(context.project_id)  # uploads and exports
        delete_erased_models(context)
        try:
            delete_erased_tasks(context, context.ls_project())
        except (LabelStudioError, InputError):
            with context.reading() as repo:
                return not repo.tasks.erased()
    return True


def delete_erased_tasks(context: ProjectContext, ls_project: LabelStudioProject) -> None:
    with context.reading() as repo:
        tasks = repo.tasks.erased()
    for task in tasks:
        ls_project.delete_task(task.id, task.created)
        with context.writing() as repo:
            repo.remove(repo.tasks.by_ids([task.id]).values())


def delete_erased_models(context: ProjectContext) -> None:
    """A model holds fragments of its notes. One that was being fitted goes once it is saved."""
    with context.reading() as repo:
        digests = {erasure.digest for erasure in repo.notes.erasures()}
        names = _learners(context, repo, digests - _learned(repo.notes.by_digests(digests)))
    if not names:
        return
    with context.changing() as repo:
        for version in repo.versions.stored():
            version.pruned = version.name in names
        if repo.project.published in names:
            repo.project.published, repo.project.pinned = None, False
            repo.project.retrain_requested = True
    context.services.models.clear_teacher_cache(context.project_id)
    for name in names:
        context.services.models.remove(context.project_id, name)


def find_notes(repo: Repository, ids: Collection[str]) -> list[Note]:
    notes = repo.notes.by_ids(ids)
    if unknown := [note_id for note_id in ids if note_id not in notes]:
        raise NotFoundError(f"this project has no note {unknown[0]!r}")
    return list(notes.values())


def _with_their_passages(repo: Repository, ids: Collection[str]) -> list[Note]:
    """A passage's text is in its note, so erasing one erases that."""
    wholes = repo.notes.by_keys({note.parent_key or note.key for note in find_notes(repo, ids)})
    return [*wholes.values(), *chain.from_iterable(repo.passages.of_notes(wholes).values())]


def _learned(notes: Collection[Note]) -> set[str]:
    return {note.digest for note in notes if note.is_labelled}


def _learners(context: ProjectContext, repo: Repository, digests: set[str]) -> set[str]:
    def has_learned(version: str) -> bool:
        try:
            return bool(digests & context.services.models.learned(context.project_id, version))
        except CqaalError:  # unreadable, so it may have
            return True

    return {each.name for each in repo.versions.stored() if digests and has_learned(each.name)}
