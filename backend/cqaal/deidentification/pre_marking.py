"""The layers' findings under a de-identification project's own labels, for people to correct."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cqaal.corpus.spans import Span, Spans
from cqaal.deidentification.dates import find_dates
from cqaal.deidentification.detection import first_reading, second_reading, worth_remembering
from cqaal.deidentification.keeping import keep_list
from cqaal.deidentification.kinds import Identifier, Kind, is_surely_identifier, kind_of
from cqaal.deidentification.patients import Patient, Value, values_in
from cqaal.deidentification.vocabulary import HAN, folded, listed_names

CONFIDENCE = 0.8
_NEAREST = {
    Kind.POSTCODE: (Kind.ADDRESS, Kind.PLACE),
    Kind.ADDRESS: (Kind.PLACE,),
    Kind.PLACE: (Kind.ADDRESS,),
    Kind.EMAIL: (Kind.PHONE, Kind.OTHER),
    Kind.URL: (Kind.OTHER,),
}
_UNIT = re.compile(r"(?i)unit|hospital|clinic|centr|org|institu|医院")


def is_about_identifiers(labels: Sequence[str]) -> bool:
    return any(map(is_surely_identifier, labels)) and 3 * sum(
        bool(kind_of(e)) for e in labels
    ) >= 2 * len(labels)


def values_found_in(text: str) -> list[Value]:
    return values_in(text, worth_remembering(text, first_reading(text, [], keep_list())))


def pre_marks(text: str, labels: Sequence[str], known: Iterable[Value] = ()) -> Spans:
    found = first_reading(text, [], keep_list())
    patient = Patient([*known, *values_in(text, worth_remembering(text, found))])
    whole = second_reading(text, found, patient, keep_list())
    return tuple(span for each in whole for span in _labelled(text, each, labels))


def _labelled(text: str, found: Identifier, labels: Sequence[str]) -> Iterator[Span]:
    kinds, words = (found.kind, *_NEAREST.get(found.kind, ())), text[found.start : found.end]
    offered = next(filter(None, ([e for e in labels if kind_of(e) is kind] for kind in kinds)), [])
    first, last = (
        next((e for e in offered if re.search(p, e, re.I)), None)
        for p in ("first|given", "last|sur|family")
    )
    if found.kind is Kind.NAME and first and last:
        yield from _name_parts(words, found.start, first, last)
    elif offered:
        is_part = found.kind is Kind.DATE and not any(map(_is_full, find_dates(words)))
        is_unit = found.kind is Kind.PLACE and bool(_UNIT.search(words))
        fitting = (
            e
            for e in offered
            if ("part" in e.lower()) == is_part and bool(_UNIT.search(e)) == is_unit
        )
        yield Span(found.start, found.end, next(fitting, offered[0]))


def _is_full(date: re.Match[str]) -> bool:
    parts = date.groupdict()
    return bool(parts.get("year") and (parts.get("day") or parts.get("first")))


def _name_parts(name: str, start: int, first: str, last: str) -> Iterator[Span]:
    end = start + len(name)
    if HAN.match(name) and len(name) > 1:
        yield from (Span(start, start + 1, last), Span(start + 1, end, first))
    elif gap := re.search(r",\s*", name) or re.search(r"\s+", name):
        one, other = (last, first) if "," in gap[0] else (first, last)
        yield from (Span(start, start + gap.start(), one), Span(start + gap.end(), end, other))
    else:
        is_first = folded(name) in listed_names("first_names") and folded(name) not in listed_names(
            "last_names"
        )
        yield Span(start, end, first if is_first else last)
