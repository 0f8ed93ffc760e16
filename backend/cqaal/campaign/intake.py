"""Importing notes and their answers: all of a corpus or none of it, and nothing twice."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

from cqaal.campaign.books import Book
from cqaal.campaign.doubts import reassess
from cqaal.campaign.records import Annotation, Note, Role, digest_of, is_storable
from cqaal.campaign.services import Campaign
from cqaal.campaign.setup import label_spellings
from cqaal.corpus.documents import Document, Span, Spans, trimmed, without_overlaps
from cqaal.errors import InputError


@dataclass(slots=True)
class Intake:
    """What an import changed."""

    added: int = 0
    known: int = 0
    trusted: int = 0
    annotations: int = 0


def import_notes(
    campaign: Campaign, actor: str, documents: Iterable[Document], *, evaluation: bool = False
) -> Intake:
    """Add what is new. `evaluation` keeps these notes for scoring: never learned, never hinted.

    A trusted answer replaces the note's earlier one. An annotation never replaces another.
    """
    documents = list(documents)  # read to the end before other writers are kept waiting
    intake = Intake()
    with campaign.changing() as book:
        notes = _find_or_add(book, documents, intake)
        _add_answers(book, documents, notes, campaign.now(), intake)
        if evaluation:
            for note in notes:
                note.role = Role.EVALUATION
        book.notes.set_relatives_aside()
        campaign.audit(book, actor, "import", **asdict(intake), evaluation=evaluation)
    return intake


def _find_or_add(book: Book, documents: list[Document], intake: Intake) -> list[Note]:
    by_id = book.notes.by_ids({document.id for document in documents})
    new_texts = {digest_of(document.text) for document in documents if document.id not in by_id}
    from_studio = defaultdict(list)
    for note in book.notes.by_digests(new_texts):
        if not note.imported and note.id not in by_id:
            from_studio[note.text].append(note)
    added = []
    for document in documents:
        _check_storable(document)
        if document.id not in by_id and from_studio.get(document.text):
            # The same note, which reached Label Studio first and gets its own name only now.
            by_id[document.id] = from_studio[document.text].pop(0)
        elif document.id not in by_id:
            by_id[document.id] = Note(id=document.id, text=document.text)
            added.append(by_id[document.id])
        _describe(by_id[document.id], document)
    book.add(*added)
    intake.added, intake.known = len(added), len(documents) - len(added)
    return [by_id[document.id] for document in documents]


def _check_storable(document: Document) -> None:
    if not document.text.strip():
        raise InputError(f"note {document.id!r} has no text to label")
    if not all(map(is_storable, (document.text, document.id, document.group or ""))):
        raise InputError(f"note {document.id!r} holds a NUL or half of a surrogate pair")


def _describe(note: Note, document: Document) -> None:
    if note.text != document.text:
        raise InputError(
            f"note {document.id!r} is already in the project with another text; give it a new id"
        )
    note.id, note.imported = document.id, True
    note.extra = {**note.extra, **document.extra}
    if document.group is not None:
        note.group = document.group
    if document.eligible is not None:
        note.eligible = tuple(name.lower() for name in document.eligible)


def _add_answers(
    book: Book, documents: list[Document], notes: list[Note], now: datetime, intake: Intake
) -> None:
    spellings = label_spellings(book.project)
    answered = [pair for pair in zip(documents, notes, strict=True) if pair[0].is_labelled]
    known = book.annotations.by_note([note.key for _, note in answered])
    added = []
    for document, note in answered:
        trusted = None if document.spans is None else _checked(document.spans, note, spellings)
        if trusted is not None and trusted != note.spans:
            note.spans, note.trusted_at = trusted, now
            intake.trusted += 1
        for name, spans in document.annotations.items():
            if all(other.annotator != name.lower() for other in known[note.key]):
                annotation = Annotation(
                    note_key=note.key,
                    annotator=name.lower(),
                    spans=_checked(spans, note, spellings),
                    raw_seconds=document.seconds.get(name),
                    created=now,
                    updated=now,
                )
                known[note.key].append(annotation)
                added.append(annotation)
        reassess(note, known[note.key])
    book.add(*added)
    intake.annotations = len(added)


def _checked(spans: Spans, note: Note, spellings: Mapping[str, str]) -> Spans:
    """The spans as Label Studio would hand them back, so that the two can be compared."""
    kept = []
    for start, end, label in spans:
        if not 0 <= start < end <= len(note.text):
            raise InputError(f"note {note.id!r}: the span {start}-{end} is outside its text")
        if label not in spellings:
            raise InputError(f"note {note.id!r}: the project has no label {label!r}")
        kept.append(trimmed(Span(start, end, spellings[label]), note.text))
    return without_overlaps(filter(None, kept))
