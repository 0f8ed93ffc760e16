"""Tables as CSV, xlsx or Parquet, written a few rows at a time. They appear whole or not at all."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from cqaal import extras
from cqaal.corpus.formats.writing import whole_file
from cqaal.errors import InputError

Columns = Mapping[str, type]
Row = Sequence[Any]
Add = Callable[[Sequence[Row]], None]

SUFFIXES = (".csv", ".xlsx", ".parquet")
_ROWS_AT_ONCE = 20_000
_SHEET_ROWS = 1_048_576
_FORMULA = re.compile(r"\0\s*[=+\-@]")  # in cells that are joined by NULs
_NOT_IN_A_CELL = re.compile(r"[\0-\x08\v-\x1f]")
_CELL_CHARACTERS = 32_767


def kind_of(path: Path) -> str:
    suffix = Path(path.name.lower().replace(".csv.gz", ".csv")).suffix
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: a table's name must end in .csv, .csv.gz, .xlsx or .parquet")
    if suffix == ".parquet":
        extras.require("parquet")
    return suffix


def paths_of(path: Path, names: Sequence[str]) -> list[Path]:
    """A workbook holds every table. Otherwise the later ones are named after the first."""
    if (suffix := kind_of(path)) == ".xlsx":
        return [path]
    at = path.name.lower().rindex(suffix)
    return [path, *(path.with_name(f"{path.name[:at]}.{n}{path.name[at:]}") for n in names[1:])]


def write_tables(
    path: Path,
    tables: Mapping[str, Columns],
    parts: Iterable[Sequence[Sequence[Row]]],
    *,
    for_spreadsheets: bool = True,
    encoding: str = "utf-8",
) -> list[int]:
    """Each of `parts` has some rows for each table. Returns how many each has in the end."""
    kind, counts = kind_of(path), [0] * len(tables)
    with ExitStack() as stack:
        streams = [stack.enter_context(whole_file(each)) for each in paths_of(path, list(tables))]
        if kind == ".xlsx":
            adds = stack.enter_context(_workbook(streams[0], tables))
        else:
            pairs = zip(streams, tables.values(), strict=True)
            writers = (
                _csv(*pair, for_spreadsheets, encoding) if kind == ".csv" else _parquet(*pair)
                for pair in pairs
            )
            adds = list(map(stack.enter_context, writers))
        waiting: list[list[Row]] = [[] for _ in tables]
        for part in parts:
            for number, rows in enumerate(part):
                waiting[number] += rows
                counts[number] += len(rows)
                if len(waiting[number]) >= _ROWS_AT_ONCE:
                    adds[number](waiting[number])
                    waiting[number] = []
        for add, rows in zip(adds, waiting, strict=True):
            if rows:
                add(rows)
    return counts


def text_cell(sheet: Any, value: str) -> Any:
    """A cell that no spreadsheet takes for a formula, whatever it starts with."""
    from openpyxl.cell import WriteOnlyCell

    escaped = _NOT_IN_A_CELL.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    cell = WriteOnlyCell(sheet, re.sub("[\ufffe\uffff]", "\ufffd", escaped)[:_CELL_CHARACTERS])
    cell.data_type = "s"
    return cell


@contextmanager
def _csv(stream: IO[bytes], columns: Columns, is_guarded: bool, encoding: str) -> Iterator[Add]:
    text = io.TextIOWrapper(stream, encoding, newline="")
    writer = csv.writer(text)
    writer.writerow(_as_text(list(columns)))

    def add(rows: Sequence[Row]) -> None:
        cells = zip(zip(*rows, strict=True), columns.values(), strict=True)
        guarded = (_as_text(own) if kind is str and is_guarded else own for own, kind in cells)
        writer.writerows(zip(*guarded, strict=True))

    try:
        yield add
    finally:
        text.detach()


def _as_text(cells: Sequence[str | None]) -> Sequence[str | None]:
    """With an apostrophe before whatever a spreadsheet would run."""
    if not _FORMULA.search("\0" + "\0".join(filter(None, cells))):
        return cells
    return [f"'{cell}" if cell and _FORMULA.match(f"\0{cell}") else cell for cell in cells]


@contextmanager
def _parquet(stream: IO[bytes], columns: Columns) -> Iterator[Add]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    types |= {date: pa.date32(), datetime: pa.timestamp("us")}
    schema = pa.schema({name: types[kind] for name, kind in columns.items()})
    with pq.ParquetWriter(stream, schema) as writer:
        yield lambda rows: writer.write_table(
            pa.table(list(zip(*rows, strict=True)), schema=schema)
        )


@contextmanager
def _workbook(stream: IO[bytes], tables: Mapping[str, Columns]) -> Iterator[list[Add]]:
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    try:
        yield [_Sheets(workbook, name, columns).add for name, columns in tables.items()]
        workbook.save(stream)
    finally:
        for sheet in workbook.worksheets:
            if not sheet.closed:
                sheet.close()


class _Sheets:
    """A table that outgrows a sheet goes on in another."""

    def __init__(self, workbook: Any, name: str, columns: Columns) -> None:
        self._workbook, self._name, self._columns = workbook, name, columns
        self._begin()

    def add(self, rows: Sequence[Row]) -> None:
        for row in rows:
            if self._rows == _SHEET_ROWS:
                self._begin()
            self._append(row)

    def _begin(self) -> None:
        self._sheet, self._rows = self._workbook.create_sheet(self._name), 0
        self._sheet.freeze_panes = "A2"
        self._append(list(self._columns))

    def _append(self, row: Row) -> None:
        sheet = self._sheet
        sheet.append([text_cell(sheet, each) if isinstance(each, str) else each for each in row])
        self._rows += 1
