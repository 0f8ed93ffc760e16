"""Invented notes with sections, which all end in the same pasted paragraph."""

from dataclasses import replace
from functools import cache

from cqaal.corpus import Document, Span
from cqaal.corpus.invented import invented_notes
from cqaal.corpus.passages import passage_of

PASTED = (
    "Return to the emergency department if the fever comes back or if you feel unwell in any "
    "other way. Bring this letter and all of your medicines to every visit that you make."
)
_FILLER = "The team went over this part of the record on day {} of stay {} and found it in order."


@cache
def long_notes(count, parts=8):
    pieces, notes = iter(invented_notes(count * parts, "en")), []
    for number in range(count):
        text, spans = "", []
        for day in range(parts):
            piece = next(pieces)
            text += f"Day {day + 1}:\n"
            spans += [Span(a + len(text), b + len(text), label) for a, b, label in piece.spans]
            text += f"{piece.text.rstrip()}\n{_FILLER.format(day + 1, number)}\n\n"
        fever = len(text) + PASTED.index("fever")
        spans.append(Span(fever, fever + 5, "symptom"))
        notes.append(Document(f"long{number}", text + PASTED, tuple(spans), group=f"p{number}"))
    return notes


def hidden(notes):
    return [replace(note, spans=None) for note in notes]


def true_spans(notes, text):
    """Of a passage, wherever it comes from."""
    note = next(note for note in notes if text in note.text)
    start = note.text.index(text)
    return passage_of(note, start, start + len(text)).spans
