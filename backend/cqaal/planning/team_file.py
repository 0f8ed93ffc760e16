"""The files and figures that a manager types: the team, a term list, an amount."""

import math
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from cqaal.corpus.formats import limits
from cqaal.corpus.formats.checks import Spellings
from cqaal.corpus.formats.grids import Grid, open_grids
from cqaal.corpus.formats.records import as_name, fold
from cqaal.corpus.formats.sources import ZIP_SIGNATURES, Source, open_file
from cqaal.errors import InputError
from cqaal.planning.team import Annotator, Team

_TERM_HEADINGS = ("term", "terms", "mention", "word", "text", "entity", "término", "术语", "術語")
_LABEL_HEADINGS = (
    *("label", "labels", "type", "tag", "category", "etiqueta", "tipo"),
    *("标签", "標籤", "类型", "類型", "类别", "類別"),
)
# What TOML lacks and people type: a decimal comma, and a word processor's quotes.
_LOOSE_VALUE = re.compile(
    r"""^([ \t]*\w+[ \t]*=[ \t]*)(?:(\d+(?:[,.' ]\d+)*[,' ]\d+(?:\.\d+)?)|[“„]([^"\\\n]*?)[”“])"""
    r"(?=[ \t]*(?:#.*)?$)",
    re.MULTILINE,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}(?:(?P=mark)\d{3})*")


def parse_number(text: str) -> float:
    """An amount as typed in any country: `1.5`, `1,5`, `1 200,50` or `€1,200.50`."""
    typed = unicodedata.normalize("NFKC", text[:100]).strip()
    currency_signs = "".join(c for c in typed if unicodedata.category(c) == "Sc")
    bare = typed.strip(currency_signs + " ").removeprefix("+")
    if bare.startswith(("-", "−")):
        raise InputError(f"{typed!r} must not be negative")
    if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", bare):
        whole, decimal = re.sub("[,.]", "", bare), bare.replace(",", ".")
        decimal = decimal.rstrip("0").rstrip(".") if decimal.endswith("0") else f"{decimal}0"
        raise InputError(f"{typed!r} is ambiguous; write {whole} or {decimal}")
    if grouped := _GROUPED.match(bare):
        fraction = bare[grouped.end() :]
        if re.fullmatch(r"([,.]\d+)?", fraction) and not fraction.startswith(grouped["mark"]):
            bare = grouped[0].replace(grouped["mark"], "") + fraction
    if re.fullmatch(r"(\d+[,.]?\d*|[,.]\d+)([eE][-+]?\d+)?", bare) and len(text) <= 100:
        number = float(bare.replace(",", "."))
        if math.isfinite(number):
            return number
    raise InputError(f"{typed!r} is not a number")


def read_team(path: Path, name: str | None = None) -> Team:
    """The team in a TOML file. `name` is what messages call an upload."""
    with _open(path, name) as source:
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


def read_terms(path: Path, name: str | None = None) -> dict[str, str]:
    """Each term's label, from a table of those two columns, with or without a header."""
    terms: dict[str, str] = {}
    labels = Spellings()
    with _open(path, name) as source, open_grids(source) as grids:
        for place, term, label in _term_rows([grid for grid in grids if not grid.is_hidden]):
            if not (term and label):
                raise InputError(
                    f"{place}: expected a term, then a tab, comma or semicolon, then its label"
                )
            label = labels[as_name(label, place, "the label")]
            if terms.setdefault(as_name(term, place, "the term"), label) != label:
                raise InputError(f"{place}: the term is both {terms[term]!r} and {label!r}")
    if not terms:
        raise InputError(f"{source.name}: holds no terms")
    return terms


@contextmanager
def _open(path: Path, name: str | None) -> Iterator[Source]:
    with open_file(path, name) as source:
        source.remedy = "save it as UTF-8"  # --encoding speaks only of the corpus
        yield source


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


def _term_rows(grids: Sequence[Grid]) -> Iterator[tuple[str, str, str]]:
    """The place, term and label of each row, from every sheet with a header if any has one."""
    headed = [(grid, found) for grid in grids if (found := _term_header(grid))]
    if grids and not headed:
        headed = [(max(grids, key=_rows_of_two), (0, 0, 1))]
    for grid, (first, term_column, label_column) in headed:
        width = len(grid.top[first - 1].cells) if first else 2
        header = "the header" if first else "a term and its label, and there is no header"
        for place, cells in islice(grid.rows(), first, None):
            cells = [cell.strip() for cell in cells]
            if cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:])):
                continue
            if any(cells[width:]):
                raise InputError(f"{place}: has more cells than {header}")
            padded = cells + [""] * max(term_column, label_column)
            yield place, padded[term_column], padded[label_column]
        if not grid.is_sheet:
            return


def _term_header(grid: Grid) -> tuple[int, int, int] | None:
    """The first row below the header, and the columns of the term and the label."""
    for below, row in enumerate(grid.top, 1):
        names = [fold(cell) for cell in row.cells]
        terms = [names.index(name) for name in _TERM_HEADINGS if name in names]
        labels = [names.index(name) for name in _LABEL_HEADINGS if name in names]
        if terms and labels:
            return below, terms[0], labels[0]
    return None


def _rows_of_two(grid: Grid) -> tuple[int, int]:
    """How many of the first rows have two cells, and how many have more."""
    widths = [sum(bool(cell.strip()) for cell in row.cells) for row in grid.top]
    return widths.count(2), sum(width > 2 for width in widths)
