"""A project's notes and labels as a corpus."""

from dataclasses import replace

from cqaal.corpus import Document
from cqaal.domain.holdout import holdout_of
from cqaal.quality.aggregation import marked_unsettled, merge_annotations
from cqaal.services.context import Campaign
from cqaal.services.planning_input import Dossier

ONE_ANSWER_FORMATS = ("conll", "brat", "ccks")
"""These have no place for who marked what, so an export to them must be merged."""


def export_documents(
    campaign: Campaign, *, merged: bool = False, unlabelled: bool = False
) -> list[Document]:
    """The labelled notes, in the order in which they came.

    `spans` are the trusted answers. With `merged`, the other notes get their annotations combined,
    marked as unsettled. Held-out notes carry their role, to keep them out of training elsewhere.
    """
    with campaign.reading() as book:
        notes = [
            note
            for batch in book.notes.batches()
            for note in batch
            if unlabelled or note.opinions or note.spans is not None
        ]
        dossier = Dossier.of(book, notes)
    documents = [replace(dossier.document(note), role=holdout_of(note)) for note in notes]
    if not merged:
        return documents
    return marked_unsettled(documents, merge_annotations(documents, dossier.history()))
