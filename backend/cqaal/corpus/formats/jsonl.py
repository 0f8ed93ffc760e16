"""Our own format, JSON Lines, which holds all that a `Document` does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import json_findings, ranges, status
from cqaal.corpus.formats.json_findings import are_entities, as_marks
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Record, as_name, as_seconds, by_person
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.passages import put_together
from cqaal.errors import InputError

_POSITION = re.compile(
    r"(?i)^(start|begin|offset|char_?start|span)(_?(pos|idx|char|offset|index))?s?$"
)
_LABEL = re.compile(r"(?i)label|type|^(tag|class|category|entity|cui|concept)")
_NOT_ENTITIES = re.compile(
    r"(?i)original |sections?$|sentences$|tokens$|paragraphs$|pages$|replacements$"
)


def read(fields: Fields, text_column: str | None, spans_key: str = "spans") -> Record:
    place, text = fields.place, fields.take_text(text_column)
    spans, eligible = fields.take(spans_key), fields.take_list("eligible")
    record = Record(
        place,
        text,
        id=fields.take_id(),
        marks=None if spans is None else as_marks(spans, place),
        seconds={person: _seconds(value, place) for person, value in by_person(fields, "seconds")},
        group=fields.take_group(),
        eligible=None if eligible is None else [as_name(p, place, "a name") for p in eligible],
        extra=fields.rest,
    )
    if not json_findings.read(fields, record):
        record.has_stale_entities = True
    status.read(fields, record)
    return record


def read_plain(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    """An object of no other tool. Its annotations must not be passed over for being misnamed."""
    record = read(fields, options.text_column)
    is_unlabelled = record.marks is None and not (record.annotations or record.coverage)
    if is_unlabelled and (keys := [k for k, v in record.extra.items() if _holds_spans(k, v)]):
        if options.format != "jsonl":
            raise InputError(
                f"{record.place}: {keys[0][:40]!r} holds annotations in a form that cqaal cannot "
                "read; make them `spans`, or take the notes without them with --format jsonl"
            )
        summary.add(Rule.STRAY_SPANS, record.place, *keys)
    return record


def is_ours(fields: Fields) -> bool:
    has_labels = fields.key("spans") or isinstance(fields.get("annotations"), dict)
    return bool(has_labels or (fields.get("entities") and are_entities(fields.get("entities"))))


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    return (dump(as_object(note)) + "\n" for note in notes)


def as_object(given: Document) -> dict[str, Any]:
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
    kept = status.other_keys(replace(note, passages=given.passages))
    others = {key: value for key, value in kept.items() if key not in own}
    return {key: value for key, value in own.items() if value is not None} | others


def _holds_spans(key: str, value: Any) -> bool:
    if _NOT_ENTITIES.match(key):
        return False
    match value:
        case [[int(), int(), str(), *_], *_]:
            return True
        case [dict(first), *_]:
            return _holds_spans(key, first)
        case dict():
            is_span = all(any(map(part.search, value)) for part in (_POSITION, _LABEL))
            return is_span or any(_holds_spans(*item) for item in value.items())
    return False


def _seconds(value: Any, place: str) -> float:
    if isinstance(value, bool) or (seconds := as_seconds(value)) is None:
        raise InputError(f"{place}: 'seconds' must be numbers, and not negative")
    return seconds
