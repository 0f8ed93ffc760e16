"""Rows of cells from CSV, TSV and xlsx files, however a spreadsheet saved them."""

import csv
import datetime
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import IO, Any, NamedTuple

from cqaal.corpus.formats import limits
from cqaal.corpus.formats.sources import ZIP_SIGNATURES, Source, open_zip
from cqaal.corpus.formats.summary import Summary
from cqaal.errors import InputError
from cqaal.messages import phrase

_SEPARATORS = "\t,;|，"
_NO_SEPARATOR = "\uffff"  # a noncharacter, for files of one column
_TOP_ROWS = 30
_EXCEL_ROWS = 1_048_576
_HIDDEN = re.compile(rb"""<(?:\w+:)?row\s(?=[^>]*hidden=["'](?:1|true))[^>]*?\br=["'](\d+)["']""")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")

Dialect = dict[str, Any]


class _Layout(NamedTuple):
    merges: dict[int, dict[int, int]]  # by first row and by column, the last row
    hidden: set[int]


class Row(NamedTuple):
    place: str
    cells: list[str]
    is_hidden: bool = False


@dataclass(frozen=True)
class Grid:
    """A sheet, or a text file cut at one separator. Rows with nothing in them are dropped."""

    name: str
    top: Sequence[Row]  # the first rows, among which a header is looked for
    rows: Callable[..., Iterator[Row]]  # given a `Summary`, it sets broken rows aside there
    dialect: Callable[[], Dialect] = dict
    is_sheet: bool = False
    is_hidden: bool = False
    # For each row read so far, by its place and by column: a merged cell that began above it.
    merged: Mapping[str, Mapping[int, str]] = field(default_factory=dict)


def is_workbook(source: Source) -> bool:
    if not source.signature.startswith(ZIP_SIGNATURES):
        return False
    with open_zip(source) as archive:
        return "xl/workbook.xml" in archive.namelist()


@contextmanager
def open_grids(source: Source) -> Iterator[list[Grid]]:
    """A workbook's sheets, or else a text file's readings: as one column, then by separator."""
    if not is_workbook(source):
        head = source.head
        separators = _NO_SEPARATOR + "".join(filter(head.__contains__, _SEPARATORS))
        yield [_text_grid(source, head, separator) for separator in separators]
        return
    from openpyxl.reader.excel import ExcelReader  # slow to import, and rarely needed

    with source.binary() as stream:
        with _reading_workbook(source.name):
            reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
            sheets = [(s, _layout(reader.archive.open(parts[s.title]))) for s in reader.wb]
        yield [
            _sheet_grid(s, phrase(f"{source.name}, sheet {s.title!r}"), layout)
            for s, layout in sheets
        ]


def _layout(xml: IO[bytes]) -> _Layout:
    """openpyxl tells of these only where it holds a whole sheet in memory."""
    from openpyxl.utils import range_boundaries

    layout = _Layout({}, set())
    tail = b""
    with xml:
        while chunk := xml.read(1 << 20):
            for cells in _MERGED.findall(tail + chunk):
                column, first, _, last = range_boundaries(cells.decode())
                layout.merges.setdefault(first, {})[column - 1] = last
            layout.hidden.update(map(int, _HIDDEN.findall(tail + chunk)))
            tail = chunk[-300:]
    return layout


def _text_grid(source: Source, head: str, separator: str) -> Grid:
    # Spaces after a separator belong to the note, unless a row of names has them too.
    name = rf'(?:"[^"\r\n]*"|[^"\r\n{separator}]*)'
    lines = [line for line in head.splitlines()[:_TOP_ROWS] if separator in line.strip(separator)]
    spaced = bool(lines) and all(f"{separator} " in line for line in lines[-1:] + lines[:1])
    spaced = spaced and bool(re.fullmatch(rf"{name}(?:[{separator}] {name})+", lines[0][:500]))
    dialect = {"delimiter": separator, "skipinitialspace": spaced}
    top = csv_rows(source, io.StringIO(head, newline=""), dialect, Summary())
    whole = cache(partial(_for_whole_file, source, dialect))

    def rows(summary: Summary | None = None) -> Iterator[Row]:
        return csv_rows(source, source.lines(lenient=True), whole(), summary)

    return Grid(source.name, list(islice(top, _TOP_ROWS)), rows, whole)


def _for_whole_file(source: Source, dialect: Dialect) -> Dialect:
    if dialect["delimiter"] == "\t" and _has_bare_quotes(source, dialect):
        dialect = dialect | {"quoting": csv.QUOTE_NONE}
    return dialect | {"strict": True}


def _has_bare_quotes(source: Source, dialect: Dialect) -> bool:
    """Databases write TSV without quoting, so that a note may start with a quotation."""
    try:
        for _ in csv.reader(source.lines(lenient=True), strict=True, **dialect):
            pass
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def csv_rows(
    source: Source, lines: Iterable[str], dialect: Dialect, summary: Summary | None
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    reader = csv.reader(lines, **dialect)
    while True:
        place = source.at(reader.line_num + 1)
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            cells = None
        with summary.one_record() if summary else nullcontext():
            if cells is None:
                raise InputError(
                    f"{place}: a quoted cell is not closed, or a quote in it is not doubled "
                    f"(up to line {source.lines_before + reader.line_num})"
                )
            source.check_decoded("".join(cells), place)
            if any(map(str.strip, cells)):
                yield Row(place, cells)


def _sheet_grid(sheet: Any, name: str, layout: _Layout) -> Grid:
    sheet.reset_dimensions()  # some exporters declare a sheet smaller than it is
    merged: dict[str, dict[int, str]] = {}
    rows = partial(_sheet_rows, sheet, name, layout, merged)
    top = list(islice(rows(), _TOP_ROWS))
    return Grid(
        name, top, rows, is_sheet=True, is_hidden=sheet.sheet_state != "visible", merged=merged
    )


def _sheet_rows(
    sheet: Any,
    name: str,
    layout: _Layout,
    merged: dict[str, dict[int, str]],
    _: Summary | None = None,
) -> Iterator[Row]:
    above: dict[int, tuple[int, str]] = {}  # by column: a merged cell's last row and value
    rows = enumerate(islice(sheet.iter_rows(values_only=True), _EXCEL_ROWS), 1)
    while True:
        with _reading_workbook(name):
            batch = list(islice(rows, 100))
        if not batch:
            return
        for number, values in batch:
            cells = [_cell_text(value) for value in values]
            if any(map(str.strip, cells)):
                row = Row(phrase(f"{name}, row {number}"), cells, number in layout.hidden)
                if own := {col: cell for col, (last, cell) in above.items() if number <= last}:
                    merged[row.place] = own
                yield row
                for column, last in layout.merges.get(number, {}).items():
                    above[column] = last, "".join(cells[column : column + 1])


@contextmanager
def _reading_workbook(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except Exception:  # openpyxl lets through whatever its XML parser or a conversion raises
        raise InputError(f"{name}: the workbook is damaged") from None


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        # How Excel stores a CR and other control characters.
        return re.sub("_x(00[01][0-9A-Fa-f])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
