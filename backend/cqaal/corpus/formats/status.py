"""A note's role, and whether its spans are a person's decision, as every format states them."""

from typing import Any

from cqaal.corpus.documents import Document, Holdout
from cqaal.corpus.formats import json_findings, ranges
from cqaal.corpus.formats.json_findings import as_marks
from cqaal.corpus.formats.records import Fields, Record, by_person, fold

CONFIDENCES = "confidences"
UNNAMED_MODEL = "unknown"
BY_PERSON = ("annotations", "findings_by")

_ROLES = {str(role): role for role in Holdout} | {"set aside": Holdout.SET_ASIDE}
_ANSWERED = "answered"
_YES = ("true", "yes", "1", "1.0")


def as_role(value: Any) -> Holdout | None:
    """`None` for any other value, since a `role` may as well be that of the note's author."""
    return _ROLES.get(fold(value)) if isinstance(value, str) else None


def take_role(fields: Fields) -> Holdout | None:
    return as_role(fields.take("role")) if as_role(fields.get("role")) else None


def take_origin(fields: Fields, record: Record) -> None:
    """Learn whether a model or a merge made the record's spans."""
    record.predicted_by = fields.take_name("predicted_by") or record.predicted_by
    if _is_yes(fields.get("unsettled")):
        record.unsettled = True
        fields.take("unsettled")
    if isinstance(fields.get(CONFIDENCES), list):
        record.predicted_by = record.predicted_by or UNNAMED_MODEL


def read(fields: Fields, record: Record) -> None:
    """The reverse of `of`."""
    record.role = take_role(fields) or record.role
    take_origin(fields, record)
    ranges.read(fields, record)
    for person, spans in by_person(fields, "annotations"):
        record.annotations[person] = as_marks(spans, fields.place)
    if isinstance(fields.get("findings_by"), dict):
        for person, given in by_person(fields, "findings_by"):
            whole = Fields(given, fields.place, "each of 'findings_by'")
            if person in record.annotations and not json_findings.read(whole, record, person):
                record.extra.setdefault("original findings_by", {})[person] = given


def of(note: Document) -> dict[str, Any]:
    """Empty for a plain note. Where there is no trusted answer, the annotations go along."""
    people = by_annotator(note) if note.spans is None else {}
    keys = {
        "parent": note.parent,
        "offset": note.offset if note.parent else None,
        "role": note.role,
        "predicted_by": note.predicted_by,
        "unsettled": (note.predicted_by is None and _has_untrusted_spans(note)) or None,
    }
    return {key: value for key, value in (keys | people).items() if value is not None}


def statement(note: Document, is_answered: bool) -> dict[str, Any]:
    """All that a format with only a text and its entities cannot say in its own terms."""
    group = {} if note.group is None else {"group": note.group}
    return of(note) | group | {_ANSWERED: is_answered}


def read_statement(given: Any, record: Record) -> None:
    fields = Fields(given, record.place, "what cqaal noted")
    read(fields, record)
    record.group, record.may_be_unopened = fields.take_name("group") or record.group, False
    if fields.get(_ANSWERED) is False and not record.marks:
        record.marks = None


def by_annotator(note: Document) -> dict[str, Any]:
    """Each person's spans, and beside them the whole of any annotation that has more."""
    whole = {name: json_findings.write(each) for name, each in note.opinions.items()}
    detailed = {name: keys for name, keys in whole.items() if keys}
    return {"annotations": dict(note.annotations) or None, "findings_by": detailed or None}


def other_keys(note: Document) -> dict[str, Any]:
    """The note's `extra`, renaming whatever a reader would take for its status."""
    return {
        f"original {key}" if _is_misleading(key, value, note) else key: value
        for key, value in note.extra.items()
    }


def _has_untrusted_spans(note: Document) -> bool:
    return note.spans is None and note.untrusted is not None


def _is_misleading(key: str, value: Any, note: Document) -> bool:
    match fold(key):
        case "role":
            return bool(note.role or as_role(value))
        case "predicted by" | "findings by":
            return True
        case "entities" | "relations" | "note attributes":
            return note.findings is not None or note.predicted_by is not None
        case "unsettled":
            return _has_untrusted_spans(note) or _is_yes(value)
        case "labelled" | "labelled by":
            return bool(note.passages) or ranges.is_ours(key, value)
        case "parent" | "offset":
            return note.parent is not None
        case name:
            return name == CONFIDENCES and isinstance(value, list) and note.predicted_by is None


def _is_yes(value: Any) -> bool:
    return str(value).strip().lower() in _YES
