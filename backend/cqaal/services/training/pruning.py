"""Deleting the files of old models, and of those that have learned an erased note."""

from cqaal.domain.retention import worth_keeping
from cqaal.domain.training_set import TrainingSet
from cqaal.errors import CqaalError
from cqaal.services.context import ProjectContext
from cqaal.store.repository import Repository


def tainted_versions(
    context: ProjectContext, repo: Repository, training_set: TrainingSet
) -> set[str]:
    """A model holds fragments of its notes, so it goes when one of them does."""
    tainted, current = set(), training_set.digests
    for version in repo.versions.stored():
        try:
            gone = context.services.models.learned(context.project_id, version.name) - current
        except CqaalError:  # unreadable, so of no use either
            tainted.add(version.name)
            continue
        if gone - {note.digest for note in repo.notes.by_digests(gone)}:
            tainted.add(version.name)
    return tainted


def prune(context: ProjectContext, tainted: set[str]) -> None:
    """Rows change before files go, so no row ever names a missing model."""
    with context.writing() as repo:
        stored = repo.versions.stored()
        sound = [version for version in stored if version.name not in tainted]
        kept = worth_keeping(sound, context.services.settings.keep_models)
        kept.add(repo.project.published or "")
        for version in stored:
            if version.name not in kept:
                version.pruned, version.mistakes = True, ()
    context.services.models.keep_only(context.project_id, kept)
