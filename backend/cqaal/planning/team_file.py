"""The team's TOML file."""

import math
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from cqaal.corpus.formats import limits
from cqaal.corpus.formats.records import fold
from cqaal.corpus.formats.sources import ZIP_SIGNATURES, Source, open_file
from cqaal.errors import InputError
from cqaal.planning.amounts import parse_number
from cqaal.planning.team import Annotator, Team

# What TOML lacks and people type: a decimal comma, and a word processor's quotes.
_LOOSE_VALUE = re.compile(
    r"""^([ \t]*\w+[ \t]*=[ \t]*)(?:(\d+(?:[,.' ]\d+)*[,' ]\d+(?:\.\d+)?)|[“„]([^"\\\n]*?)[”“])"""
    r"(?=[ \t]*(?:#.*)?$)",
    re.MULTILINE,
)
_MESSAGES = {  # by pydantic's type of error
    "missing": "is missing",
    "model_type": "must be an [[annotator]] table",
    "string_type": "must be text in quotes",
    "string_too_short": "is empty",
    "bool_parsing": "must be true or false",
    "int_from_float": "must be a whole number",
}


def _amount(value: Any) -> float:
    if isinstance(value, float) and 0 <= value < math.inf:
        return value
    return parse_number(re.sub(r"(?<=\d)_(?=\d)", "", str(value)))


class _Table(BaseModel, str_strip_whitespace=True):
    @model_validator(mode="before")
    @classmethod
    def _with_our_keys(cls, table: Any) -> Any:
        """Keys may be in any case or spacing. A misspelt limit must not pass for none."""
        if not isinstance(table, dict):
            return table
        values = {re.sub("[ -]", "_", fold(key)): value for key, value in table.items()}
        if len(values) < len(table):
            raise ValueError("a key is there twice, in two spellings")
        for key in values:
            if key not in cls.model_fields:
                close = get_close_matches(key, cls.model_fields, n=1) or cls.model_fields
                advice = f"use {' or '.join(close)}"
                if key in ("budget", "currency"):
                    advice = "it belongs above the first [[annotator]]"
                raise ValueError(f"unknown key {key[:40]!r}; {advice}")
        return values


class _Person(_Table, coerce_numbers_to_str=True):
    name: str = Field(min_length=1, max_length=limits.NAME_CHARACTERS)
    hourly_rate: Annotated[float | None, BeforeValidator(_amount)] = None
    per_task: Annotated[float | None, BeforeValidator(_amount)] = None
    per_million_tokens: Annotated[float | None, BeforeValidator(_amount)] = None
    capacity: Annotated[int | None, BeforeValidator(_amount)] = None
    reviewer: bool = False

    @model_validator(mode="after")
    def _has_one_price(self) -> Self:
        prices = self.hourly_rate, self.per_task, self.per_million_tokens
        if sum(price is not None for price in prices) != 1:
            raise ValueError(f"{self.name!r} needs either hourly_rate or per_task, and not both")
        return self


class _TeamFile(_Table):
    annotator: Annotated[
        list[_Person], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
    ] = []
    budget: Annotated[float | None, BeforeValidator(_amount)] = None
    currency: str = ""

    @model_validator(mode="after")
    def _has_distinct_people(self) -> Self:
        if not self.annotator:
            raise ValueError("there is no [[annotator]]")
        if all(person.reviewer for person in self.annotator):
            raise ValueError("everyone is a reviewer, so nobody would label")
        people: dict[str, _Person] = {}
        for number, person in enumerate(self.annotator, 1):
            if people.setdefault(person.name.casefold(), person) is not person:
                raise ValueError(f"annotator {number}: {person.name!r} is in the team twice")
        return self


def read_team(path: Path, name: str | None = None) -> Team:
    """The team in a TOML file. `name` is what messages call an upload."""
    with open_file(path, name) as source:
        table = _parse_toml(source)
    try:
        team = _TeamFile.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f" {p + 1}" if isinstance(p, int) else f", {p}" for p in first["loc"])
        cause = _MESSAGES.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise InputError(f"{source.name}{place}: {cause}") from None
    people, reviewers = (
        tuple(
            Annotator(**p.model_dump(exclude={"reviewer"}))
            for p in team.annotator
            if p.reviewer is reviews
        )
        for reviews in (False, True)
    )
    return Team(people, team.budget, team.currency, reviewers)


def _parse_toml(source: Source) -> dict[str, Any]:
    if source.signature.startswith(ZIP_SIGNATURES):
        raise InputError(f"{source.name}: a team is a TOML text file, not a workbook or a zip")
    text = re.sub(r"\r\n?", "\n", source.read(limits.NOTE_CHARACTERS))
    text = re.sub("[\xa0\u202f\u3000]", " ", text)
    text = _LOOSE_VALUE.sub(lambda match: f'{match[1]}"{match[2] or match[3]}"', text)
    try:
        # TOML would take 2.000 for two. As text, it is refused as ambiguous.
        return tomllib.loads(text, parse_float=lambda n: n if n.endswith("0") else float(n))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source.name}: not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{source.name}: a value is nested too deeply or far too long") from None
