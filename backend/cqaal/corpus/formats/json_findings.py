"""Entities and relations as JSON objects, under our own names or those of other tools."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from cqaal.corpus.entities import Entity, Findings, Pieces, Value
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.links import UNNAMED_RELATION, Link, entity_ids
from cqaal.corpus.formats.records import (
    SCORE_KEYS,
    Fields,
    Mark,
    Record,
    as_mark,
    as_name,
    as_offset,
    fold,
    has_score,
)
from cqaal.corpus.schema import names_a_code
from cqaal.corpus.spans import Span
from cqaal.errors import InputError

# What other tools keep on a span for their own use. It says nothing about the entity.
_BOOKKEEPING = frozenset(
    map(
        fold,
        (
            *SCORE_KEYS,
            *("token_start", "token_end", "source", "input_hash", "_input_hash", "answer"),
            *("user", "document", "example", "created_at", "updated_at", "uuid", "overlap"),
            *("pattern", "priority", "rank", "manual", "color", "sources", "text", "mention"),
        ),
    )
)


def read(fields: Fields, record: Record, person: str | None = None) -> bool:
    """Put the whole annotation in place of the record's spans, or of that person's.

    Returns False, and takes nothing, if it is not what those spans are the flat view of: some
    program that knows only spans has then changed them.
    """
    entities, relations = fields.get("entities"), fields.get("relations")
    if not are_entities(entities):
        return True
    marks = as_marks(entities, fields.place, relations if are_relations(relations) else None)
    spans = record.marks if person is None else record.annotations[person]
    if spans is not None and not _is_flat_view(spans, marks):
        return False
    fields.take("entities")
    if are_relations(relations):
        fields.take("relations")
    record.note_attributes[person] = as_attributes(fields.take("note_attributes"), fields.place)
    if person is None:
        record.marks = marks
    else:
        record.annotations[person] = marks
    return True


def as_marks(items: Any, place: str, relations: Any = None) -> list[Mark]:
    """Spans as `[start, end, label]` or as objects, with the relations that name their ids."""
    if not isinstance(items, list):
        raise InputError(f"{place}: spans must be a list of [start, end, label]")
    marks = [_mark(item, place) for item in items]
    return _with_links(marks, relations, place) if relations else marks


def are_entities(items: Any) -> bool:
    """Whether this is our own list, which another tool's `entities` need not be."""
    return isinstance(items, list) and all(
        isinstance(item, dict) and "label" in item and ("start" in item or "parts" in item)
        for item in items
    )


def are_relations(items: Any) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and ({"from", "to"} <= item.keys() or "from_id" in item)
        for item in items
    )


def as_attributes(given: Any, place: str) -> dict[str, Value]:
    pairs = Fields(given or {}, place, "'attributes'").rest.items()
    return {
        as_name(name, place, "an attribute's name"): _value(value)
        for name, value in pairs
        if value not in (None, "", [], {})
    }


def as_parts(parts: Any, place: str) -> Pieces:
    if not (isinstance(parts, list) and all(isinstance(p, list) and len(p) == 2 for p in parts)):
        raise InputError(f"{place}: each of an entity's 'parts' must be [start, end]")
    return tuple((as_offset(start, place), as_offset(end, place)) for start, end in parts)


def write(findings: Findings) -> dict[str, Any]:
    """The keys that go beside `spans`. Plain spans need none."""
    if not findings.detailed:
        return {}
    ids, id_of = entity_ids(findings, "e")
    relations = [
        {"from": id_of[source], "to": id_of[target], "label": label}
        for source, target, label in findings.relations
    ]
    entities = [_entity(*pair) for pair in zip(findings.entities, ids, strict=True)]
    more = {"relations": relations, "note_attributes": dict(findings.note_attributes)}
    return {"entities": entities} | {key: value for key, value in more.items() if value}


def _is_flat_view(spans: list[Mark], entities: list[Mark]) -> bool:
    """Whichever of two overlapping entities it has kept, and with or without any parts."""
    flat = {Span(*mark.pieces[0], mark.label) for mark in spans}
    pieces = {Span(*piece, mark.label) for mark in entities for piece in mark.pieces}
    whole = {Span(*mark.pieces[0], mark.label) for mark in entities if len(mark.pieces) == 1}
    return flat <= pieces and all(any(map(span.overlaps, flat)) for span in whole - flat)


def _entity(entity: Entity, name: str) -> dict[str, Any]:
    more = {"parts": entity.parts, "attributes": dict(entity.attributes), "codes": entity.codes}
    place = {"id": name, "start": entity.start, "end": entity.end, "label": entity.label}
    return place | {key: value for key, value in more.items() if value}


def _mark(item: Any, place: str) -> Mark:
    if isinstance(item, list) and len(item) in (3, 4):
        return as_mark(place, *item)
    if not isinstance(item, Mapping):
        raise InputError(f"{place}: each span must be [start, end, label]")
    span = Fields(item, place)
    start = span.take("start", "start_offset", "start_pos", "start_char")
    end, label = (
        span.take("end", "end_offset", "end_pos", "end_char"),
        span.take("label", "label_type", "type"),
    )
    if parts := as_parts(span.take("parts") or [], place):
        mark = as_mark(place, *parts[0], label)._replace(pieces=parts)
    else:
        mark = as_mark(place, start, end, label, span.get("text", "mention"))
    name = span.take_name("id") or ""
    attributes, codes = as_attributes(span.take("attributes"), place), list[str]()
    for key, value in as_attributes(span.rest, place).items():
        if names_a_code(key) or fold(key) == "kb id":
            words = value if isinstance(value, tuple) else (value,)
            codes += (as_name(code, place, "a code") for code in words)
        elif fold(key) not in _BOOKKEEPING:
            attributes.setdefault(key, value)
    return mark._replace(
        scored=has_score(span), id=name, attributes=attributes, codes=tuple(dict.fromkeys(codes))
    )


def _value(value: Any) -> Value:
    """Whatever is neither plain nor a list of texts is kept as its JSON."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list) and all(isinstance(each, str | int) for each in value):
        return tuple(map(str, value)) if len(value) > 1 else str(value[0])
    return dump(value)


def _with_links(marks: list[Mark], relations: Any, place: str) -> list[Mark]:
    if not isinstance(relations, list):
        raise InputError(f"{place}: 'relations' must be a list")
    ids, links = [mark.id for mark in marks if mark.id], defaultdict(list)
    if len(known := set(ids)) < len(ids):
        raise InputError(f"{place}: two entities have the same id, so a relation could mean either")
    for relation in (Fields(item, place, "a relation") for item in relations):
        ends = [relation.take_name(end, f"{end}_id") or "" for end in ("from", "to")]
        if unknown := [end for end in ends if end not in known]:
            raise InputError(f"{place}: a relation names {unknown[0][:40]!r}, which is no entity")
        label = relation.take_name("label", "type") or UNNAMED_RELATION
        links[ends[0]].append(Link(ends[0], ends[1], label))
    return [mark._replace(links=tuple(links.get(mark.id, ()))) for mark in marks]
