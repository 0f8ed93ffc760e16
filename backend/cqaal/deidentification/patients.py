"""All that is known or has been found about one patient, to be removed from each of their notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from cqaal.deidentification.dates import day_first_votes, find_dates
from cqaal.deidentification.kinds import Identifier, Kind, Layer
from cqaal.deidentification.matching import Matcher, Words, words_of
from cqaal.deidentification.vocabulary import HAN, word_set

Term = tuple[str, ...]

_SHORTEST = 4  # characters, of a found value that is worth looking for again
_LOCAL_NUMBERS = (10, 9, 7)  # digits of a phone without its country, or its area
_GENERIC = (
    "particles",
    "titles",
    "streets",
    "streets_es",
    "institutions",
    "us_states",
    "not_names",
)


class Value(NamedTuple):
    text: str
    label: str
    kind: Kind
    layer: Layer


class Patient:
    def __init__(self, values: Sequence[Value]) -> None:
        """The values come in the order in which they were met, and placeholders count by it."""
        self._values = values
        terms: dict[Term, Value] = {}
        for value in sorted(values, key=lambda each: list(Layer).index(each.layer)):
            for term in _terms(value):
                terms.setdefault(term, value)
        self._matcher = Matcher(terms)

    def find(self, text: Words) -> Iterator[Identifier]:
        for start, end, value in self._matcher.find(text):
            layer = value.layer if value.layer in (Layer.KNOWN, Layer.LABELLED) else Layer.REPEAT
            yield Identifier(start, end, value.label, value.kind, layer)

    def is_in(self, text: str) -> bool:
        return next(self.find(Words(text)), None) is not None

    def number(self, kind: Kind, text: str) -> int:
        """The same for the same thing in all the patient's notes. A name's parts share one."""
        known, own = self._numbers.setdefault(kind, {}), _key(kind, text)
        if own in known:
            return known[own]
        overlaps = {key: len(key & own) / len(key | own) for key in known if key & own}
        if kind is Kind.NAME and len(fuller := {known[key] for key in overlaps if key > own}) > 1:
            return min(fuller)
        return (
            known[max(overlaps, key=overlaps.__getitem__)]
            if overlaps
            else max(known.values(), default=0) + 1
        )

    @cached_property
    def day_first_votes(self) -> int:
        dates = (each.text for each in self._values if each.kind is Kind.DATE)
        return day_first_votes(match for text in dates for match in find_dates(text))

    @cached_property
    def _numbers(self) -> dict[Kind, dict[frozenset[str], int]]:
        numbers: dict[Kind, dict[frozenset[str], int]] = {}
        keys = dict.fromkeys((each.kind, _key(each.kind, each.text)) for each in self._values)
        names, counts = [key for kind, key in keys if kind is Kind.NAME], Counter[Kind]()
        for kind, key in keys:
            own = numbers.setdefault(kind, {})
            fuller = [each for each in names if each > key] if kind is Kind.NAME else []
            whole = next(
                (each for each in fuller if not any(other > each for other in fuller)), key
            )
            if kind not in (
                Kind.NAME,
                Kind.DATE,
                Kind.AGE,
            ):  # the same, with a word or a prefix more
                whole = next((each for each in own if _is_part(min(each), min(key))), key)
            if whole not in own:
                counts[kind] += 1
                own[whole] = counts[kind]
            own[key] = own[whole]
        return numbers


def values_in(text: str, found: Iterable[Identifier]) -> list[Value]:
    return [Value(text[each.start : each.end], each.label, each.kind, each.layer) for each in found]


def name_words(name: str) -> list[str]:
    """As written, without titles, initials or particles. A Chinese name is one word."""
    parts = regex.findall(r"\p{Han}+|[^\W\d_\p{Han}][\p{M}'’]?(?:[^\W\d_\p{Han}][\p{M}'’]*)+", name)
    return [
        part
        for part in parts
        if "".join(words_of(part)) not in word_set("particles") | word_set("titles")
    ]


def _key(kind: Kind, text: str) -> frozenset[str]:
    parts = name_words(text) if kind is Kind.NAME else ()
    return frozenset("".join(words_of(part)) for part in parts or [text])


def _is_part(one: str, other: str) -> bool:
    return min(len(one), len(other)) > _SHORTEST and (one in other or other in one)


def _terms(value: Value) -> Iterator[Term]:
    whole, is_known = tuple(words_of(value.text)), value.layer is Layer.KNOWN
    size = sum(map(len, whole)) * (2 if HAN.search(value.text) else 1)
    if value.layer is Layer.UNSURE or (value.kind in (Kind.AGE, Kind.OTHER) and not is_known):
        return
    if is_known or size >= _SHORTEST:
        yield whole
    if value.kind is Kind.NAME:
        yield from _name_terms(value.text, is_known)
    elif value.kind in (Kind.PHONE, Kind.NUMBER):
        digits = "".join(filter(str.isdecimal, "".join(whole)))
        shorter = [digits[-n:] for n in _LOCAL_NUMBERS] if value.kind is Kind.PHONE else []
        yield from ((each,) for each in (digits.lstrip("0"), *shorter) if len(each) > _SHORTEST)
    elif is_known and value.kind in (Kind.ADDRESS, Kind.PLACE):
        yield from (
            own
            for part in regex.split(r"[,;\n]|(?<=[省市区县镇村号])", value.text)
            if len(own := tuple(words_of(part))) > 1
        )
        yield from (
            (w,)
            for w in whole
            if len(w) > 2 + w.isdecimal() and not any(w in word_set(k) for k in _GENERIC)
        )


def _name_terms(name: str, is_known: bool) -> Iterator[Term]:
    parts = [tuple(words_of(part)) for part in name_words(name)]
    for part in parts:
        if HAN.match(part[0]):
            yield from (own for own in (part, part[1:]) if len(own) > 1)
        elif is_known or "".join(part) not in word_set("not_names") or len("".join(part)) > 3:
            yield ("".join(part),)
            yield from ((word,) for word in part if len(word) > 2)
    yield tuple(word for part in reversed(parts) for word in part) if len(parts) > 1 else ()
