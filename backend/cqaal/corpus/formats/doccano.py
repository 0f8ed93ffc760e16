"""doccano's JSONL exports, old and new."""

from cqaal.corpus.formats import jsonl
from cqaal.corpus.formats.json_findings import are_relations, as_marks
from cqaal.corpus.formats.records import Fields, Record, as_name
from cqaal.corpus.formats.summary import Rule, Summary

_SPAN_KEYS = ("entities", "label", "labels", "annotations")


def matches(fields: Fields) -> bool:
    return _span_key(fields) is not None


def read(fields: Fields, text_column: str | None, summary: Summary) -> Record:
    place, spans = fields.place, fields.take_list(_span_key(fields) or "label") or []
    relations = fields.take_list("relations") or []
    has_ids = all(isinstance(span, dict) and "id" in span and "user" not in span for span in spans)
    if not (has_ids and are_relations(relations)):
        summary.add(Rule.NOT_A_SPAN, place, count=len(relations))
        relations = []
    record = jsonl.read(fields, text_column or fields.key("text", "data"))
    if spans and all(isinstance(span, dict) and "user" in span for span in spans):
        for span in spans:
            author = as_name(span["user"], place, "'user'")
            record.annotations.setdefault(author, []).extend(as_marks([span], place))
    else:
        record.marks, record.may_be_unopened = as_marks(spans, place, relations), True
    record.extra = {key: value for key, value in record.extra.items() if value not in ([], {})}
    return record


def _span_key(fields: Fields) -> str | None:
    """The key with the most spans. A list of strings classifies the whole note instead."""
    counts = {}
    for key in _SPAN_KEYS:
        value = fields.get(key)
        # No annotations means that nobody has looked, not that there is nothing to find.
        if not isinstance(value, list) or (key == "annotations" and not value):
            continue
        if not value or isinstance(value[0], list | dict):
            counts[key] = len(value)
    return max(counts, key=counts.__getitem__, default=None)
