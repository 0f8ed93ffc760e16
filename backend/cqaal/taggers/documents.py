"""Tagging a whole corpus, a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.progress import Progress
from cqaal.taggers.interface import Tagger

_NOTES_AT_ONCE = 1000


def tag_documents(
    tagger: Tagger,
    name: str,
    documents: Sequence[Document],
    progress: Progress,
    *,
    with_confidences: bool,
) -> Iterator[Document]:
    """The notes with the entities that the tagger called `name` finds, in place of any answer."""
    first = 0

    def report(done: int, _: int) -> None:
        progress(first + done, len(documents))

    for first in range(0, len(documents), _NOTES_AT_ONCE):
        batch = documents[first : first + _NOTES_AT_ONCE]
        notes = [replace(note, spans=None, predicted_by=name) for note in batch]
        texts = [note.text for note in notes]
        if with_confidences:
            for note, found in zip(notes, tagger.predict(texts, report), strict=True):
                confidences = [round(value, 4) for value in found.confidences]
                yield replace(
                    note, untrusted=found.spans, extra={**note.extra, CONFIDENCES: confidences}
                )
        else:
            for note, spans in zip(notes, tagger.tag(texts, report), strict=True):
                # Confidences from an earlier run were those of other spans.
                extra = {key: value for key, value in note.extra.items() if key != CONFIDENCES}
                yield replace(note, untrusted=spans, extra=extra)
