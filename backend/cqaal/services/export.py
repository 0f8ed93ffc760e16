"""A project's notes and labels as a corpus."""

from dataclasses import replace

from cqaal.corpus import Document
from cqaal.domain.holdout import holdout_of
from cqaal.quality.aggregation import marked_unsettled, merge_annotations
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import AnnotatedNotes

ONE_ANSWER_FORMATS = ("conll", "brat", "ccks")
"""These have no place for who marked what, so an export to them must be merged."""


def export_documents(
    context: ProjectContext, *, merged: bool = False, unlabelled: bool = False
) -> list[Document]:
    """The labelled notes, in the order in which they came.

    `spans` are the trusted answers. With `merged`, the other notes get their annotations combined,
    marked as unsettled. Held-out notes carry their role, to keep them out of training elsewhere.
    """
    with context.reading() as repo:
        notes = [
            note
            for batch in repo.notes.batches()
            for note in batch
            if unlabelled or note.is_labelled
        ]
        annotated = AnnotatedNotes.of(repo, notes)
    documents = [replace(annotated.document(note), role=holdout_of(note)) for note in notes]
    if not merged:
        return documents
    return marked_unsettled(documents, merge_annotations(documents, annotated.history()))
