"""Realistic replacements, which are the same for the same thing in all of a patient's notes."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

import regex

from cqaal.deidentification.dates import day_first_votes, find_dates, in_case_of, shifted, year_of
from cqaal.deidentification.keys import Key
from cqaal.deidentification.kinds import Kind
from cqaal.deidentification.matching import words_of
from cqaal.deidentification.patients import Patient
from cqaal.deidentification.vocabulary import (
    HAN,
    folded,
    language_of,
    listed_names,
    pattern,
    people,
    word_set,
)

_LOCALES = {"en": "en_US", "es": "es_ES", "zh": "zh_CN"}
_TRIES = 20
_OLDEST = 89


@dataclass(frozen=True, slots=True)
class Surrogates:
    """For one note."""

    key: Key
    name: str  # of its patient
    patient: Patient
    language: str
    is_day_first: bool
    year: int  # for a date that has none

    @classmethod
    def of(
        cls, key: Key, name: str, patient: Patient, text: str, corpus_votes: int
    ) -> "Surrogates":
        """3/2 is read like the patient's other dates, else the corpus's, else by language."""
        dates, language = find_dates(text), language_of(text)
        votes = patient.day_first_votes or day_first_votes(dates) or corpus_votes
        return cls(
            key, name, patient, language, votes > 0 if votes else language != "en", year_of(dates)
        )

    def __call__(self, kind: Kind, text: str) -> str | None:
        """`None` where a placeholder must do."""
        if kind is Kind.DATE:
            return self.dates(text, alone=True)
        if kind is Kind.AGE:
            return "90+" if text.isdecimal() and int(text[:4]) > _OLDEST else None
        if kind is Kind.NAME:
            return self._name(text)
        if kind is Kind.OTHER:
            return None
        make = {Kind.EMAIL: _email, Kind.URL: _url, Kind.ADDRESS: _address, Kind.PLACE: _place}.get(
            kind, _number
        )
        plain = "".join(words_of(text))
        about = plain[-7:] if kind is Kind.PHONE else plain
        return self._fresh(about, lambda random: make(text, _LOCALES[self.language], random))

    def dates(self, text: str, *, alone: bool) -> str | None:
        """With each date moved. If they are to be `alone`, any other word makes it `None`."""
        days, parts, position, rest = self.key.days(self.name), [], 0, ""
        for match in find_dates(text) or (find_dates(f"on {text}") if alone else ()):
            shift = len(match.string) - len(text)
            new = shifted(match, days, day_first=self.is_day_first, usual_year=self.year)
            if new is None:
                return None
            parts += [text[position : match.start() - shift], new]
            rest, position = rest + parts[-2], match.end() - shift
        has_other_words = any(
            w not in word_set("particles") for w in words_of(rest + text[position:])
        )
        return (
            None if alone and (has_other_words or not parts) else "".join(parts) + text[position:]
        )

    def _name(self, text: str) -> str | None:
        words = regex.split(r"(\p{Han}+|[\p{L}\p{M}'’]+|\d+)", text)
        new = [self._word(word) if number % 2 else word for number, word in enumerate(words)]
        return None if None in new else "".join(map(str, new))

    def _word(self, word: str) -> str | None:
        plain = folded(word)
        if plain in word_set("particles") | word_set("titles") and not self.patient.is_in(word):
            return word
        if HAN.match(word):
            return self._fresh(plain, lambda random: _chinese_name(word, random))
        if len(word) == 1 or word.isdecimal():
            return self._fresh(plain, lambda random: _number(word, "", random))
        new = self._fresh(plain, lambda random: random.choice(_names_like(plain)))
        return new and in_case_of(word, new)

    def _fresh(self, about: str, make: Callable[[Random], str]) -> str | None:
        """One that is none of the patient's real identifiers."""
        random = self.key.random(self.name, about)
        made = (make(random) for _ in range(_TRIES))
        return next(
            (e for e in made if "".join(words_of(e)) != about and not self.patient.is_in(e)), None
        )


def _names_like(word: str) -> tuple[str, ...]:
    """The choice rests on the word alone, so that it is the same wherever the word stands."""
    lists = ("first_names_female", "first_names_male", "last_names")
    sorts = [(locale, part) for part in lists for locale in ("en_US", "es_ES")]
    is_first = word in listed_names("first_names") and word not in listed_names("last_names")
    found = (
        sort
        for sort in sorts
        if word in _folded_names(*sort) and (is_first or sort[1] == "last_names")
    )
    return _names(*next(found, ("en_US", "first_names_female" if is_first else "last_names")))


@cache
def _names(locale: str, part: str) -> tuple[str, ...]:
    return tuple(sorted(name for name in getattr(people(locale), part) if name.isalpha()))


@cache
def _folded_names(locale: str, part: str) -> frozenset[str]:
    return frozenset(map(folded, _names(locale, part)))


def _chinese_name(old: str, random: Random) -> str:
    given = random.choice(_names("zh_CN", "first_names")) if len(old) > 1 else ""
    return random.choice(_names("zh_CN", "last_names")) + given


def _number(old: str, locale: str, random: Random) -> str:
    """In the same shape. Drawn from the right, so a phone's end is the same with any prefix."""

    def another(character: str) -> str:
        if not character.isalnum():
            return character
        letters = string.ascii_lowercase if character.islower() else string.ascii_uppercase
        return random.choice(string.digits if character.isdecimal() else letters)

    return "".join(map(another, old[::-1]))[::-1]


def _email(old: str, locale: str, random: Random) -> str:
    first, last = (random.choice(_names("en_US", part)) for part in ("first_names", "last_names"))
    return f"{first}.{last}@example.org".lower()


def _url(old: str, locale: str, random: Random) -> str:
    if regex.fullmatch(r"[\d.]+", old):
        return f"192.0.2.{random.randrange(1, 255)}"  # reserved for examples
    return f"https://example.org/{random.getrandbits(32):08x}"


def _address(old: str, locale: str, random: Random) -> str:
    return " ".join(_faker(locale, random).street_address().split())


def _place(old: str, locale: str, random: Random) -> str:
    town = str(_faker(locale, random).city())
    if sort := pattern("${institutions}|${zh.institutions}").search(old):
        return {"en_US": f"{town} {sort[0]}", "es_ES": f"{sort[0]} de {town}"}.get(
            locale, town + sort[0]
        )
    return town


def _faker(locale: str, random: Random) -> Any:
    faker = _fakers(locale)
    faker.random = random
    return faker


@cache
def _fakers(locale: str) -> Any:
    from faker import Faker  # slow to import

    return Faker(locale)
