"""The team's TOML file."""

import math
import re
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cqaal.corpus.formats import limits
from cqaal.corpus.formats.records import as_name, fold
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


def read_team(path: Path, name: str | None = None) -> Team:
    """The team in a TOML file. `name` is what messages call an upload."""
    with open_file(path, name) as source:
        table = _keys(_parse_toml(source), ("annotator", "budget", "currency"), source.name)
    entries = table.get("annotator", [])
    entries = [entries] if isinstance(entries, dict) else entries
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{source.name}: there is no [[annotator]]")
    people: dict[str, Annotator] = {}
    for number, entry in enumerate(entries, 1):
        place = f"{source.name}, annotator {number}"
        person = _annotator(entry, place)
        if people.setdefault(person.name.casefold(), person) is not person:
            raise InputError(f"{place}: {person.name!r} is in the team twice")
    currency = table.get("currency", "")
    if not isinstance(currency, str):
        raise InputError(f'{source.name}: currency must be in quotes, such as "EUR"')
    return Team(tuple(people.values()), _number(table, "budget", source.name), currency.strip())


def _parse_toml(source: Source) -> dict[str, Any]:
    if source.signature.startswith(ZIP_SIGNATURES):
        raise InputError(f"{source.name}: a team is a TOML text file, not a workbook or a zip")
    text = re.sub(r"\r\n?", "\n", source.read(limits.NOTE_CHARACTERS))
    text = re.sub("[\xa0\u202f\u3000]", " ", text)
    text = _LOOSE_VALUE.sub(lambda match: f'{match[1]}"{match[2] or match[3]}"', text)
    try:
        # TOML would take 2.000 for two. As text, it gets the doubt that it deserves.
        return tomllib.loads(text, parse_float=lambda n: n if n.endswith("0") else float(n))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source.name}: not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{source.name}: a value is nested too deeply or far too long") from None


def _keys(table: Any, allowed: Sequence[str], place: str) -> dict[str, Any]:
    """The table under our spelling of its keys. A misspelt limit must not pass for none."""
    if not isinstance(table, dict):
        raise InputError(f"{place}: must be an [[annotator]] table")
    values: dict[str, Any] = {}
    for typed, value in table.items():
        key = re.sub("[ -]", "_", fold(typed))
        if key in values:
            raise InputError(f"{place}: {key} is there twice")
        if key not in allowed:
            pre_annotation = f"use {' or '.join(get_close_matches(key, allowed, n=1) or allowed)}"
            if key in ("budget", "currency"):
                pre_annotation = "it belongs above the first [[annotator]]"
            raise InputError(f"{place}: unknown key {typed[:40]!r}; {pre_annotation}")
        values[key] = value
    return values


def _annotator(entry: Any, place: str) -> Annotator:
    table = _keys(entry, ("name", "hourly_rate", "per_task", "capacity"), place)
    name = as_name(table.get("name", ""), place, "name").strip()
    if not name:
        raise InputError(f"{place}: has no name")
    place = f"{place} ({name!r})"
    hourly_rate, per_task = _number(table, "hourly_rate", place), _number(table, "per_task", place)
    if (hourly_rate is None) == (per_task is None):
        raise InputError(f"{place}: needs either hourly_rate or per_task, and not both")
    capacity = _number(table, "capacity", place)
    if capacity is not None and not capacity.is_integer():
        raise InputError(f"{place}: capacity must be a whole number")
    return Annotator(name, hourly_rate, per_task, None if capacity is None else int(capacity))


def _number(table: dict[str, Any], key: str, place: str) -> float | None:
    if (value := table.get(key)) is None:
        return None
    if isinstance(value, float) and 0 <= value < math.inf:
        return value
    try:
        return parse_number(re.sub(r"(?<=\d)_(?=\d)", "", str(value)))
    except ValueError as error:
        raise InputError(f"{place}: {key}: {error}") from None
