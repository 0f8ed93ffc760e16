"""Our own format, JSON Lines, which holds all that a `Document` does."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.records import Fields, Record, as_marks, as_name, as_seconds
from cqaal.corpus.formats.summary import Summary
from cqaal.errors import InputError


def read(fields: Fields, text_column: str | None, spans_key: str = "spans") -> Record:
    place, text = fields.place, fields.take_text(text_column)
    spans, eligible = fields.take(spans_key), fields.take_list("eligible")
    return Record(
        place,
        text,
        id=fields.take_name("id"),
        marks=None if spans is None else as_marks(spans, place),
        annotations={
            person: as_marks(spans, place) for person, spans in _by_person(fields, "annotations")
        },
        seconds={person: _seconds(value, place) for person, value in _by_person(fields, "seconds")},
        group=fields.take_name("group"),
        eligible=None if eligible is None else [as_name(p, place, "a name") for p in eligible],
        extra=fields.rest,
    )


def stray_span_keys(extra: Mapping[str, Any]) -> list[str]:
    """Kept keys that hold what looks like spans, as a misspelt `spans` would."""
    firsts = {key: value[0] for key, value in extra.items() if value and isinstance(value, list)}
    return [
        key
        for key, first in firsts.items()
        if isinstance(first, list) and list(map(type, first[:3])) == [int, int, str]
    ]


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    for note in notes:
        own = {
            "id": note.id,
            "text": note.text,
            "spans": note.spans,
            "group": note.group,
            "annotations": dict(note.annotations) or None,
            "seconds": dict(note.seconds) or None,
            "eligible": note.eligible,
        }
        others = {key: value for key, value in note.extra.items() if key not in own}
        yield dump({key: value for key, value in own.items() if value is not None} | others) + "\n"


def _by_person(fields: Fields, key: str) -> Iterator[tuple[str, Any]]:
    people = Fields(fields.take(key) or {}, fields.place, f"{key!r}, which goes by annotator,")
    for person, value in people.rest.items():
        if not person.strip():
            raise InputError(f"{fields.place}: an annotator in {key!r} has no name")
        if value is not None:
            yield as_name(person, fields.place, "an annotator's name"), value


def _seconds(value: Any, place: str) -> float:
    if isinstance(value, bool) or (seconds := as_seconds(value)) is None:
        raise InputError(f"{place}: 'seconds' must be numbers, and not negative")
    return seconds
