"""Our own format, JSON Lines, which holds all that a `Document` does."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import json_findings, ranges, status
from cqaal.corpus.formats.json_findings import as_marks
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.records import Fields, Record, as_name, as_seconds, by_person
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.passages import put_together
from cqaal.errors import InputError


def read(fields: Fields, text_column: str | None, spans_key: str = "spans") -> Record:
    place, text = fields.place, fields.take_text(text_column)
    spans, eligible = fields.take(spans_key), fields.take_list("eligible")
    record = Record(
        place,
        text,
        id=fields.take_name("id"),
        marks=None if spans is None else as_marks(spans, place),
        seconds={person: _seconds(value, place) for person, value in by_person(fields, "seconds")},
        group=fields.take_group(),
        eligible=None if eligible is None else [as_name(p, place, "a name") for p in eligible],
        extra=fields.rest,
    )
    if not json_findings.read(fields, record):
        record.has_stale_entities = True
    status.read(fields, record)
    match fields.get("answer"):  # a person's verdict on the spans, as Prodigy saves it
        case "accept" if record.marks:
            record.marks = [mark._replace(scored=False) for mark in record.marks]
        case "reject" | "ignore":
            record.marks = None
    return record


def stray_span_keys(extra: Mapping[str, Any]) -> list[str]:
    """Kept keys that hold what looks like spans, as a misspelt `spans` would."""
    firsts = {key: value[0] for key, value in extra.items() if value and isinstance(value, list)}
    return [
        key
        for key, first in firsts.items()
        if isinstance(first, list) and list(map(type, first[:3])) == [int, int, str]
    ]


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    for given in notes:
        note = put_together(given) if given.passages else given
        marked = note.marked
        own = (
            {
                "id": note.id,
                "text": note.text,
                "spans": marked and marked.spans,
                **(json_findings.write(marked) if marked else {}),
                "group": note.group,
                **status.by_annotator(note),
                "seconds": dict(note.seconds) or None,
                "eligible": note.eligible,
            }
            | status.of(note)
            | ranges.write(given)
        )
        others = {
            key: value
            for key, value in status.other_keys(replace(note, passages=given.passages)).items()
            if key not in own
        }
        yield dump({key: value for key, value in own.items() if value is not None} | others) + "\n"


def _seconds(value: Any, place: str) -> float:
    if isinstance(value, bool) or (seconds := as_seconds(value)) is None:
        raise InputError(f"{place}: 'seconds' must be numbers, and not negative")
    return seconds
