"""Deleting the files of old models, and of those that have learned an erased note."""

from cqaal.errors import CqaalError
from cqaal.services.context import Campaign
from cqaal.services.training.training_set import Material
from cqaal.store.repository import Book


def tainted_versions(campaign: Campaign, book: Book, material: Material) -> set[str]:
    """A model holds fragments of its notes, so it goes when one of them does."""
    tainted, current = set(), material.digests
    for version in book.versions.stored():
        try:
            gone = campaign.services.models.learned(campaign.project_id, version.name) - current
        except CqaalError:  # unreadable, so of no use either
            tainted.add(version.name)
            continue
        if gone - {note.digest for note in book.notes.by_digests(gone)}:
            tainted.add(version.name)
    return tainted


def prune(campaign: Campaign, tainted: set[str]) -> None:
    """Rows change before files go, so no row ever names a missing model."""
    with campaign.writing() as book:
        stored = book.versions.stored()
        sound = [version.name for version in stored if version.name not in tainted]
        kept = {*sound[-campaign.services.models_kept :], book.project.published or ""}
        for version in stored:
            version.pruned = version.name not in kept
    campaign.services.models.keep_only(campaign.project_id, kept)
