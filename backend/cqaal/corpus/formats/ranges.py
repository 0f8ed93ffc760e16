"""The keys that say which ranges of a note are labelled, and whose passage a note is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.export import place_of
from cqaal.corpus.formats.records import Coverage, Fields, Record, as_name, as_offset, fold
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.passages import Range, as_whole, passage_of, range_of
from cqaal.errors import InputError


def read(fields: Fields, record: Record) -> None:
    """Keys of these names that hold anything else are the user's own."""
    place = fields.place
    if type(fields.get("parent")) in (str, int) and _is_offset(fields.get("offset")):
        record.parent = fields.take_name("parent")
        record.offset = as_offset(fields.take("offset"), place)

    def take(key: str) -> list[Range] | None:
        return _ranges(fields.take(key), place) if _are_ranges(fields.get(key)) else None

    labelled = take("labelled")
    given = fields.take("labelled_by") if _are_by_person(fields.get("labelled_by")) else {}
    if labelled is not None or given:
        by = {as_name(who, place, "a name"): _ranges(own, place) for who, own in given.items()}
        record.coverage = Coverage(labelled, by, take("trusted") or [])


def write(note: Document) -> dict[str, Any]:
    """For a note whose passages' labels stand in it as if they were its own."""
    marked = [each for each in note.passages if each.marked]
    trusted = [each for each in marked if each.spans is not None]
    by: dict[str, list[Range]] = {}
    for each in note.passages:
        for name in each.annotations.keys() - note.annotations.keys():
            by.setdefault(name, []).append(range_of(each))
    keys = {
        "labelled": [] if note.marked else [*map(range_of, marked or note.passages)],
        "labelled_by": dict(sorted(by.items())),
        "trusted": [*map(range_of, trusted)] if len(trusted) < len(marked) else [],
    }
    return {key: value for key, value in keys.items() if value}


def is_ours(key: str, value: Any) -> bool:
    """Whether a kept key would be read as one of these."""
    name = fold(key)
    return (
        _are_ranges(value)
        if name == "labelled"
        else name == "labelled by" and _are_by_person(value)
    )


def in_passages(note: Document, coverage: Coverage, place: str) -> Document:
    """The note, with the labels that cover only some ranges moved into passages."""
    stated = {fold(name): ranges for name, ranges in coverage.by.items()}
    own = coverage.labelled if not stated else None
    by = {name: r for name in note.annotations if (r := stated.get(fold(name), own)) is not None}
    answered = coverage.labelled if note.marked else None
    ranges = sorted({*(answered or ()), *(each for r in by.values() for each in r)})
    _check(note, ranges, {None: answered} | by, place)

    def passage(start: int, end: int) -> Document:
        each = passage_of(note, start, end)
        opinions = {n: f for n, f in each.opinions.items() if (start, end) in by.get(n, ())}
        seconds = {
            name: note.seconds[name] * (end - start) / sum(b - a for a, b in by[name])
            for name in opinions.keys() & note.seconds.keys()
        }
        each = replace(each.with_opinions(opinions), seconds=seconds)
        if (start, end) in coverage.trusted and not note.predicted_by:
            return replace(each.with_answer(each.marked), untrusted=None)
        is_answered = answered is None or (start, end) in answered
        return each if is_answered else each.with_untrusted(None)

    whole = note.with_opinions({n: f for n, f in note.opinions.items() if n not in by})
    return replace(
        whole if answered is None else whole.with_untrusted(None),
        seconds={name: seconds for name, seconds in note.seconds.items() if name not in by},
        passages=tuple(passage(*each) for each in ranges),
    )


def without_ranges(notes: Iterable[Document], summary: Summary) -> Iterator[Document]:
    """For a format in which the unlabelled rest of a note would pass for "no entities"."""
    for note in notes:
        if not note.passages:
            yield note
        elif whole := as_whole(note):
            yield whole
        else:
            summary.add(Rule.PASSAGES, place_of(note))
            yield from (replace(each, role=note.role) for each in note.passages)


def _check(
    note: Document, ranges: list[Range], covered: dict[Any, list[Range] | None], place: str
) -> None:
    if any(not 0 <= start < end <= len(note.text) for start, end in ranges):
        raise InputError(f"{place}: a labelled range is empty, or outside the text")
    if any(first[1] > second[0] for first, second in pairwise(ranges)):
        raise InputError(f"{place}: two labelled ranges overlap")
    for name, own in covered.items():
        findings = note.marked if name is None else note.opinions[name]
        for each in findings.entities if findings and own is not None else ():
            if not any(start <= each.start and each.end <= end for start, end in own or ()):
                raise InputError(
                    f"{place}: the entity at {each.start}-{each.end} is in no labelled range"
                )


def _is_offset(value: Any) -> bool:
    return bool(re.fullmatch(r"\d{1,9}(\.0+)?", str(value)))


def _are_ranges(value: Any) -> bool:
    """Faulty ones too, since passing them over would make the labels speak for the whole note."""
    return isinstance(value, list) and not any(isinstance(each, str) for each in value)


def _are_by_person(value: Any) -> bool:
    return bool(value) and isinstance(value, dict) and all(map(_are_ranges, value.values()))


def _ranges(value: list[Any], place: str) -> list[Range]:
    if not all(isinstance(each, list) and len(each) == 2 for each in value):
        raise InputError(f"{place}: each labelled range must be [start, end]")
    return [(as_offset(start, place), as_offset(end, place)) for start, end in value]
