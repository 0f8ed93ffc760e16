"""A project's notes and labels as a corpus."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cqaal.corpus import Document
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.corpus.formats.writing import HOLD_EVERYTHING
from cqaal.corpus.passages import labelled_parts, with_parts
from cqaal.corpus.passages import replaced as with_range_replaced
from cqaal.domain.holdout import holdout_of
from cqaal.domain.notes import Note
from cqaal.quality.aggregation import marked_unsettled, merge_annotations
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import AnnotatedNotes

ONE_ANSWER_FORMATS = tuple(each for each in WRITE_FORMATS if each not in HOLD_EVERYTHING)
"""A note whose annotators disagree would have no spans in these, so an export to them is merged."""


_NOTES_AT_ONCE = 1000


def export_documents(context: ProjectContext, *, merged: bool = False) -> list[Document]:
    """The labelled notes, in the order in which they came.

    `spans` are the trusted answers. With `merged`, the other notes get their annotations combined,
    marked as unsettled. Held-out notes carry their role, to keep them out of training elsewhere.
    A note that was cut holds its labelled passages.
    """
    with context.reading() as repo:
        everything = repo.notes.with_labels()
        annotated = AnnotatedNotes.of(repo, [note for note in everything if note.is_labelled])
    passages = _labelled_passages(everything, annotated)
    documents = [
        _with_passages(note, annotated, passages[note.key])
        for note in everything
        if note.parent_key is None and (note.is_labelled or passages[note.key])
    ]
    if not merged:
        return documents
    parts = labelled_parts(documents)
    best = merge_annotations(parts, annotated.history())
    return with_parts(documents, marked_unsettled(parts, best))


def with_unlabelled(
    context: ProjectContext, labelled: Sequence[Document], *, replaced: bool = True
) -> Iterator[Document]:
    """Every note, of which only the labelled ones are in memory all at once.

    `replaced` says whether to include those that a corrected file has replaced.
    """
    by_id, last = {each.id: each for each in labelled}, 0
    while True:
        with context.reading() as repo:
            notes, bare = repo.notes.whole_after(last, _NOTES_AT_ONCE), AnnotatedNotes.of(repo, [])
        if not notes:
            return
        wanted = (note for note in notes if replaced or not note.replaced)
        yield from (by_id.get(note.id) or _with_passages(note, bare, []) for note in wanted)
        last = notes[-1].key


def _labelled_passages(
    notes: Sequence[Note], annotated: AnnotatedNotes
) -> defaultdict[int | None, list[tuple[Note, Document]]]:
    """By their note's key. One that nobody labelled has its twin's labels, but not its time."""
    twins = {note.digest: note for note in reversed(annotated.notes) if note.parent_key}
    found = defaultdict(list)
    for note in sorted((note for note in notes if note.parent_key), key=lambda note: note.start):
        if note.is_labelled:
            found[note.parent_key].append((note, annotated.document(note)))
        elif twin := twins.get(note.digest):
            labels = annotated.document(twin)
            own = annotated.document(note).with_answer(labels.answer)
            found[note.parent_key].append((note, own.with_opinions(labels.opinions)))
    return found


def _with_passages(
    note: Note, annotated: AnnotatedNotes, passages: Sequence[tuple[Note, Document]]
) -> Document:
    document = replace(annotated.document(note), role=holdout_of(note))
    if not note.is_labelled:
        return replace(document, passages=tuple(replace(e, extra=note.extra) for _, e in passages))
    for passage, _ in passages:
        is_later = note.trusted_at and passage.trusted_at and passage.trusted_at > note.trusted_at
        if is_later and passage.findings and (answer := document.answer):
            answer = with_range_replaced(answer, passage.start, passage.end, passage.findings)
            document = document.with_answer(answer)
    return replace(document, passages=tuple(each for note, each in passages if note.opinions))
