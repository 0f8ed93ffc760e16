"""What the hospital knows: a file of each patient's identifiers, and a note's own columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import ReadOptions, Summary, json_rows, parquet
from cqaal.corpus.formats.checks import as_patient
from cqaal.corpus.formats.grids import is_workbook, open_grids
from cqaal.corpus.formats.headings import best_heading, fold
from cqaal.corpus.formats.sources import Source, open_file
from cqaal.deidentification.dates import find_dates
from cqaal.deidentification.kinds import Kind, Layer, is_surely_identifier, kind_of
from cqaal.deidentification.patients import Value
from cqaal.errors import BadRecordsError, InputError

_NO_IDENTIFIER = ("sex", "gender", "sexo", "性别")
_BLANK = ("na", "n/a", "nan", "none", "null", "unknown", "-", "无", "不详")
_WITH_DIGITS = (Kind.PHONE, Kind.NUMBER, Kind.POSTCODE)  # or else it is a name, as under "contact"
_NAME_BESIDE_A_NUMBER = re.compile(r"[^\W\d]{2,}(?: [^\W\d]{2,})+|[\u4e00-\u9fff]{2,}")
_SHORTEST_UNASKED = 5  # digits, of a number that the user did not point to

_Row = tuple[str, Mapping[str, Any]]


def patient_key(group: str) -> str:
    """A spreadsheet may have changed its case, or dropped its leading zeros."""
    return as_patient(fold(group)).lstrip("0")


def read_known(path: Path, group_column: str | None) -> Iterator[tuple[str, Value]]:
    """Each `patient_key` with each value of its rows. A row may also be a `kind` and a `value`."""
    with open_file(path) as packed:
        for place, row in _rows(packed.unpacked(), group_column):
            key = _patient_column(row, group_column)
            if key is None or not str(row[key] or "").strip():
                raise InputError(f"{place}: names no patient; head that column `patient id`")
            cells = {fold(heading): cell for heading, cell in row.items() if heading != key}
            heading = (
                cells.pop("kind", None) or cells.pop("type", None) if "value" in cells else None
            )
            cells[str(heading or "")] = cells.pop("value", None)
            yield from ((patient_key(str(row[key])), value) for value in _values(cells.items()))
            yield from (
                (patient_key(str(row[key])), value) for value in _unasked(key, str(row[key]))
            )


def known_in(
    note: Document, named: Collection[str], passed: Collection[str] = ()
) -> Iterator[Value]:
    """From the columns that were `named`, and from any other that is surely an identifier."""
    named, passed = set(map(fold, named)), set(map(fold, passed))
    own = {"id": note.id, "group": note.group, **note.extra}
    yield from _values((key, cell) for key, cell in own.items() if fold(key) in named)
    for key, cell in note.extra.items():
        if fold(key) not in named | passed and is_surely_identifier(key):
            yield from _unasked(key, cell)
    for name in (note.id, note.group or ""):
        is_a_name = name == note.group and re.fullmatch(r"[^\W\d]+([ ,]+[^\W\d]+)+", name)
        yield from _unasked("name" if is_a_name else "id", name)


def _unasked(heading: str, cell: Any) -> Iterator[Value]:
    for value in _values([(heading, cell)]):
        is_number = kind_of(heading) in (Kind.NUMBER, None) or heading.lower() == "patient"
        if not is_number or sum(map(str.isdecimal, value.text)) >= _SHORTEST_UNASKED:
            yield value


def _values(cells: Iterable[tuple[str, Any]]) -> Iterator[Value]:
    for heading, cell in cells:
        if isinstance(cell, dict):
            yield from _values(cell.items())
        elif isinstance(cell, list):
            yield from _values((heading, each) for each in cell)
        elif (
            cell is not None and not isinstance(cell, bool) and fold(heading) not in _NO_IDENTIFIER
        ):
            for text in map(str.strip, re.split(r"[;|；]", as_patient(str(cell)))):
                if sum(map(str.isalnum, text)) > 1 and (text.lower() not in _BLANK or text == "Na"):
                    kind = _kind(heading, text)
                    yield Value(text, kind.value, kind, Layer.KNOWN)
                    for name in _NAME_BESIDE_A_NUMBER.findall(text) if kind is Kind.PHONE else ():
                        yield Value(name, Kind.NAME.value, Kind.NAME, Layer.KNOWN)


def _kind(heading: str, text: str) -> Kind:
    has_digits, named = any(map(str.isdecimal, text)), kind_of(heading)
    if named and named not in ((Kind.NAME,) if has_digits else _WITH_DIGITS):
        return named
    if "@" in text:
        return Kind.EMAIL
    if any(match[0] == text for match in find_dates(text)) and not text.isdecimal():
        return Kind.DATE
    return (
        Kind.NAME
        if not has_digits
        else Kind.ADDRESS
        if re.search(r"[^\W\d]{4}", text)
        else Kind.NUMBER
    )


def _patient_column(headings: Iterable[str], named: str | None) -> str | None:
    headings = list(headings)
    own = (heading for heading in headings if named and fold(heading) == fold(named))
    return next(own, None) or best_heading(headings, "group") or best_heading(headings, "id")


def _rows(source: Source, group_column: str | None) -> Iterator[_Row]:
    options, summary = ReadOptions(), Summary()
    for reader in () if is_workbook(source) else (parquet, json_rows):
        if reader.matches(source, options):
            yield from ((each.place, each.rest) for each in reader.read(source, options, summary))
            if summary.bad_count:
                raise BadRecordsError(
                    summary.bad_records, summary.bad_count, has_good_records=False
                )
            return
    with open_grids(source) as grids:
        headed = [
            (grid, position, row.cells)
            for grid in grids
            for position, row in enumerate(grid.top)
            if len(row.cells) > 1 and _patient_column(row.cells, group_column)
        ]
        if not headed:
            raise InputError(f"{source.name}: names no patient; head that column `patient id`")
        widest = max(headed, key=lambda each: len(each[2]))
        sheets = {each[0].name: each for each in reversed(headed) if each[0].is_sheet}
        for grid, position, headings in sheets.values() or [widest]:
            for place, cells, _ in islice(grid.rows(), position + 1, None):
                if cells != headings:
                    yield place, _by_heading(headings, cells)


def _by_heading(headings: list[str], cells: list[str]) -> dict[str, Any]:
    """No cell is lost, be its heading repeated or missing."""
    row: dict[str, Any] = {}
    for number, cell in enumerate(cells):
        heading = "".join(headings[number : number + 1]).strip()
        row[f"{heading} {number}" if heading in row or not heading else heading] = cell
    return row
