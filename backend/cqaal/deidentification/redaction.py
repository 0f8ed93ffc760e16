"""De-identification: finding whatever may identify someone, and replacing it."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cqaal.corpus.documents import Document
from cqaal.corpus.spans import Span, Spans
from cqaal.taggers.interface import Prediction, Tagger

THRESHOLD = 0.005
"""The recall setting. `python -m benchmarks.redaction` chooses it on validation notes."""

_NOTES_AT_ONCE = 256
_WITHIN_A_LINE = re.compile(r"[^\S\r\n]*")


def redact(
    notes: Iterable[Document],
    tagger: Tagger,
    name: str,
    threshold: float = THRESHOLD,
    mask: bool = False,
) -> Iterator[tuple[str, Document]]:
    """Each note's original id, and the note as redacted by the tagger called `name`.

    It has a random id, its role, and spans on the replacements. Every other field is dropped,
    since an id, a group or a kept column may well name the patient.
    """
    notes = iter(notes)
    while batch := list(islice(notes, _NOTES_AT_ONCE)):
        predictions = tagger.predict([note.text for note in batch])
        for note, prediction in zip(batch, predictions, strict=True):
            spans = identifiers(note.text, prediction, tagger.labels, threshold)
            text, covers = replaced(note.text, spans, mask)
            # The prefix keeps a spreadsheet from taking an id for a number.
            new_id = f"note-{secrets.token_hex(8)}"
            yield (
                note.id,
                Document(new_id, text, role=note.role, untrusted=covers, predicted_by=name),
            )


def identifiers(
    text: str, prediction: Prediction, labels: Sequence[str], threshold: float
) -> Spans:
    """The tagged spans, and every other token at least this likely to be part of an identifier."""
    marginals = prediction.marginals
    by_label = marginals[:, 1::2] + marginals[:, 2::2]  # (tokens, labels)
    likely = by_label.sum(axis=1) > threshold
    best_labels = [int(row.argmax()) for row in by_label[likely]]
    doubtful = [
        Span(int(start), int(end), labels[best])
        for (start, end), best in zip(prediction.offsets[likely], best_labels, strict=True)
    ]
    return _merged(text, prediction.spans, doubtful)


def replaced(text: str, spans: Spans, mask: bool) -> tuple[str, Spans]:
    """The text with `[label]`, or as many `*`, for each span, and where those now stand."""
    parts: list[str] = []
    moved: list[Span] = []
    position = shift = 0
    for start, end, label in spans:
        cover = re.sub(r"[^\r\n]", "*", text[start:end]) if mask else f"[{label}]"
        parts += [text[position:start], cover]
        moved.append(Span(start + shift, start + shift + len(cover), label))
        position, shift = end, shift + len(cover) - (end - start)
    return "".join(parts) + text[position:], tuple(moved)


def _merged(text: str, tagged: Spans, doubtful: Iterable[Span]) -> Spans:
    """Doubtful tokens join what they touch on their line. Tagged neighbours stay apart."""
    covered = {position for span in tagged for position in range(span.start, span.end)}
    pieces = [(span, True) for span in tagged]
    pieces += [(span, False) for span in doubtful if not covered.issuperset(range(*span[:2]))]
    merged: list[tuple[Span, bool]] = []
    for span, is_tagged in sorted(pieces):
        if merged and _joins(text, *merged[-1], span, is_tagged):
            last, was_tagged = merged.pop()
            label = span.label if is_tagged and not was_tagged else last.label
            span = Span(last.start, max(last.end, span.end), label)
            is_tagged |= was_tagged
        merged.append((span, is_tagged))
    return tuple(span for span, _ in merged)


def _joins(text: str, last: Span, was_tagged: bool, span: Span, is_tagged: bool) -> bool:
    if span.start < last.end:
        return True
    touches = _WITHIN_A_LINE.fullmatch(text, last.end, span.start) is not None
    return touches and not (was_tagged and is_tagged)
