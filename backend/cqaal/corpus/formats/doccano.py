"""doccano's JSONL exports, old and new."""

from typing import Any

from cqaal.corpus.formats.records import Fields, Record, as_marks, as_name
from cqaal.corpus.formats.summary import Rule, Summary

_SPAN_KEYS = ("entities", "label", "labels", "annotations")


def matches(fields: Fields) -> bool:
    return _span_key(fields) is not None


def read(fields: Fields, text_column: str | None, summary: Summary) -> Record:
    place = fields.place
    record = Record(
        place,
        fields.take_text(text_column, likely=["text", "data"]),
        id=fields.take_name("id"),
        group=fields.take_name("group"),
    )
    spans = fields.take_list(_span_key(fields) or "label") or []
    if spans and all(isinstance(span, dict) and "user" in span for span in spans):
        for span in spans:
            author = as_name(span["user"], place, "'user'")
            record.annotations.setdefault(author, []).extend(as_marks([span], place))
    else:
        record.marks = as_marks(spans, place)
    summary.add(Rule.NO_MARKS, place, count=int(not spans))
    summary.add(Rule.NOT_A_SPAN, place, count=len(fields.take_list("relations") or ()))
    record.extra = {key: value for key, value in fields.rest.items() if value not in ([], {})}
    return record


def _span_key(fields: Fields) -> str | None:
    """The key with the most spans. A list of strings classifies the whole note instead."""
    keys = [key for key in _SPAN_KEYS if _is_span_list(fields.get(key))]
    return max(keys, key=lambda key: len(fields.get(key)), default=None)


def _is_span_list(value: Any) -> bool:
    return isinstance(value, list) and (not value or isinstance(value[0], list | dict))
