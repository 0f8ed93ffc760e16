"""The details of Label Studio's results, for its files and its API alike.

A region is one `labels` result, and a further one with the same id for each per-region control.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from cqaal.corpus.entities import Entity, Findings, Mention, Value
from cqaal.corpus.facts import as_words
from cqaal.corpus.formats.links import UNNAMED_RELATION, Link
from cqaal.corpus.schema import PATH_STEP, SAME_ENTITY, Control, Schema, names_a_code
from cqaal.corpus.spans import Span

Json = dict[str, Any]

FLAG_CONTROL = "flag"
COMMENT = "comment"
"""The attribute for a remark that any tool lets people attach to an entity."""

_CODE = Control("code", "textarea")
_VALUE_KEYS = {"textarea": "text"}  # other controls' values are under their own tag


@dataclass(slots=True)
class Details:
    """What a list of results says beside its entities, by the id of each region."""

    attributes: defaultdict[str, dict[str, Value]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    codes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    links: list[Link] = field(default_factory=list)
    note_attributes: dict[str, Value] = field(default_factory=dict)
    left_out: int = 0


def read_details(results: Sequence[Json], regions: Mapping[int, str]) -> Details:
    """`regions` has an id for each result that was read as an entity, by its position."""
    details, ids = Details(), set(regions.values())
    by_place = {_place(results[position]): region for position, region in regions.items()}
    for position, result in enumerate(results):
        region = str(result.get("id"))
        if position in regions:
            meta = result.get("meta")
            if remark := _value("textarea", meta) if isinstance(meta, dict) else None:
                details.attributes[regions[position]][COMMENT] = remark
        elif result.get("type") == "relation":
            links = [link for link in _links(result) if {link.source, link.target} <= ids]
            details.links += links
            details.left_out += not links
        elif not _take(result, region if region in ids else by_place.get(_place(result)), details):
            details.left_out += 1
    return details


def write_results(
    findings: Findings,
    text: str,
    schema: Schema,
    id_form: str,
    scores: Mapping[Span, float] | None = None,
) -> list[Json]:
    """`id_form` makes a region's id from its `number`, `start` and `end`."""
    results: list[Json] = []
    links: list[Link] = []
    first: dict[Mention, str] = {}
    number, taken = 0, Counter[str]()
    for entity in findings.entities:
        ids = []
        for start, end in entity.pieces:
            name = id_form.format(number=number, start=start, end=end)
            ids.append(f"{name}-{taken[name]}" if taken[name] else name)
            number, taken[name] = number + 1, taken[name] + 1
            place = {"start": start, "end": end, "text": text[start:end]}
            control = Control(schema.label_controls.get(entity.label, "label"), "labels")
            score = {"score": scores[entity.span]} if scores and entity.span in scores else {}
            region = {"id": ids[-1], **_result(control, entity.label, schema, place, score)}
            results.append(region)
            if len(ids) == 1:
                results += (
                    {"id": ids[0], **_result(control, value, schema, place)}
                    for control, value in _answers(entity, schema)
                )
        first.setdefault(entity.mention, ids[0])
        links += (Link(*pair, SAME_ENTITY) for pair in pairwise(ids))
    links += (Link(first[one], first[other], label) for one, other, label in findings.relations)
    results += (_relation(link, schema) for link in links)
    for name, value in findings.note_attributes.items():
        results.append(_result(_control(name, value, schema), value, schema, {}))
    return results


def _place(result: Json) -> str:
    value = result["value"] if isinstance(result.get("value"), dict) else {}
    return repr((result.get("to_name"), value.get("start"), value.get("end")))


def _links(result: Json) -> Iterator[Link]:
    ends = str(result.get("from_id")), str(result.get("to_id"))
    directions = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}
    labels = _words(result.get("labels")) or [UNNAMED_RELATION]
    for source, target in directions.get(str(result.get("direction")), [ends]):
        yield from (Link(source, target, label) for label in labels)


def _take(result: Json, region: str | None, details: Details) -> bool:
    """Returns whether the result has found its place."""
    name, tag, given = result.get("from_name"), str(result.get("type")).lower(), result.get("value")
    if not (isinstance(name, str) and isinstance(given, dict)) or tag == "labels":
        return False
    if region is None and name == FLAG_CONTROL:
        return True
    value = _value(tag, given)
    if region is None:
        if "start" in given:
            return False
        if _VALUE_KEYS.get(tag, tag) not in given or tag.endswith("labels"):
            earlier = as_words(details.note_attributes.get(name, ()))
            value = (*earlier, json.dumps(given, ensure_ascii=False))
        if value is not None:
            details.note_attributes[name] = value
    elif value is not None and isinstance(value, str | tuple) and names_a_code(name):
        words = as_words(value)
        leaves = (word.rpartition(PATH_STEP)[2] for word in words) if tag == "taxonomy" else words
        details.codes[region] += (code for code in leaves if code not in details.codes[region])
    elif value is not None:
        details.attributes[region][name] = value
    return True


def _value(tag: str, given: Json) -> Value | None:
    value = given.get(_VALUE_KEYS.get(tag, tag))
    if isinstance(value, int | float):
        return value
    if isinstance(value, list):  # a taxonomy's values, and nested choices, are paths
        value = [PATH_STEP.join(_words(path)) for path in value]
    words = _words(value)
    return tuple(words) if len(words) > 1 else next(iter(words), None)


def _words(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def _answers(entity: Entity, schema: Schema) -> Iterator[tuple[Control, Value]]:
    yield from ((_control(name, v, schema), v) for name, v in entity.attributes.items())
    by_control: dict[str, tuple[Control, list[str]]] = {}
    for code in entity.codes:
        control = schema.code_control(code, entity.label) or _CODE
        by_control.setdefault(control.name, (control, []))[1].append(control.path_of(code) or code)
    yield from ((control, tuple(codes)) for control, codes in by_control.values())


def _control(name: str, value: Value, schema: Schema) -> Control:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    usual = Control(name, "number" if is_number else "textarea" if name == COMMENT else "choices")
    return schema.control(name) or usual


def _result(
    control: Control, value: Value, schema: Schema, place: Json, more: Json | None = None
) -> Json:
    written: object = value
    if control.tag == "taxonomy":
        written = [word.split(PATH_STEP) for word in as_words(value)]
    elif control.tag in ("labels", "choices", "textarea"):
        written = list(as_words(value))
    return {
        "from_name": control.name,
        "to_name": schema.text_name,
        "type": control.tag,
        **(more or {}),
        "value": place | {_VALUE_KEYS.get(control.tag, control.tag): written},
    }


def _relation(link: Link, schema: Schema) -> Json:
    labels: Iterable[str] = [schema.relations.get(link.label, link.label)]
    return {
        "type": "relation",
        "from_id": link.source,
        "to_id": link.target,
        "direction": "right",
        "labels": [label for label in labels if label != UNNAMED_RELATION],
    }
