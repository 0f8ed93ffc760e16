"""A project's notes and labels as a corpus."""

from dataclasses import replace

from cqaal.campaign.planning import merge_annotations
from cqaal.campaign.records import Role
from cqaal.campaign.services import Campaign
from cqaal.campaign.situation import Dossier
from cqaal.corpus import Document

ONE_ANSWER_FORMATS = ("conll", "brat", "ccks")
"""These have no place for who marked what, so an export to them must be merged."""


def export_documents(
    campaign: Campaign, *, merged: bool = False, unlabelled: bool = False
) -> list[Document]:
    """The labelled notes, in the order in which they came.

    `spans` are the trusted answers, or with `merged` each note's best labels. Evaluation notes
    carry `"role": "evaluation"`, so that they can be kept out of training elsewhere too.
    """
    with campaign.reading() as book:
        notes = [
            note
            for batch in book.notes.batches()
            for note in batch
            if unlabelled or note.opinions or note.spans is not None
        ]
        dossier = Dossier.of(book, notes)
    documents = [
        replace(dossier.document(note), extra={**note.extra, "role": str(note.role)})
        if note.role is Role.EVALUATION
        else dossier.document(note)
        for note in notes
    ]
    if not merged:
        return documents
    best = {each.id: each for each in merge_annotations(documents, dossier.history())}
    return [best.get(document.id, document) for document in documents]
