"""Notes in a table: finding its header, and turning each row into named fields."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from cqaal.corpus.formats import json_values
from cqaal.corpus.formats.grids import Dialect, Grid, Row, csv_rows, is_workbook, open_grids
from cqaal.corpus.formats.headings import best_heading, column_role, fold, names_text
from cqaal.corpus.formats.label_studio import FLAT_ROW_KEYS
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.pieces import LineCutter, Piece, can_be_cut
from cqaal.corpus.formats.records import Fields, words_in
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError
from cqaal.messages import phrase

_EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_ERROR = re.compile(r"#(N/A|NAME\?|(VALUE|REF|NUM|NULL|DIV/0|SPILL)!)")
_NUMBER_OR_DATE = re.compile(r"\d[\d.,:/ ]*")
_HEADING = re.compile(r"[A-Za-z_][\w#./-]{0,30}( [\w#./-]{1,12})?|[\u4e00-\u9fff]{1,5}")
_FEWEST_WORDS = 2  # that a column must average to be taken for prose
_LONGEST_HEADING = 8  # words or Chinese characters
_SENTENCE_END = re.compile(r"(\w{4}|( \S+){3})[.!]$|[。！]")
_STRUCTURED = ("spans", "annotations", "seconds", "eligible")
_DETAILS = re.compile(r'\[\s*\{.*"from"|\{\s*".*"entities"', re.DOTALL)  # relations, findings_by
_SPANS_OF_OTHER_TOOLS = re.compile(r'\[\s*(\[\s*\d+\s*,\s*\d+\s*,\s*"|\{.*"start)', re.DOTALL)


class _Header(NamedTuple):
    grid: Grid
    position: int  # among the grid's rows
    names: list[str]  # folded


class _Table(NamedTuple):
    heading: list[str]
    keys: list[str]
    width: int  # up to the last column with a name
    is_sheet: bool


def is_excel(source: Source, options: ReadOptions) -> bool:
    return is_workbook(source)


def matches(source: Source, options: ReadOptions) -> bool:
    """Whether a file of no telling extension is a table, and not prose with a word like "note"."""
    with open_grids(source) as grids:
        header = _best_header(grids, options.text_column)
    if header is None:
        return False
    wanted = fold(options.text_column or "text")
    if len(header.names) == 1:
        return header.position == 0 and header.names[0] == wanted
    below = header.grid.top[header.position + 1 : header.position + 3]
    is_regular = bool(below) and all(len(row.cells) == len(header.names) for row in below)
    return is_regular or wanted in header.names


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Fields]:
    """Each row under our own names for its text, id and group."""
    column = options.text_column
    with open_grids(source) as grids:
        if not column and (bare := _bare_notes(grids)):
            table = _Table([], ["text"], 1, bare.is_sheet)
            yield from _fields(table, bare.rows(summary), {}, summary)
            return
        best = _main_header(source, grids, column)
        for grid in grids if best.grid.is_sheet else [best.grid]:
            header = None if grid.is_hidden else _best_header([grid], column)
            if header and _is_alike(header, best, column):
                table = _table(header, options, summary)
                rows = islice(grid.rows(summary), header.position + 1, None)
                yield from _fields(table, rows, grid.merged, summary)
            elif grid.top:
                summary.add(Rule.OTHER_SHEETS, grid.name)


def headings(source: Source, text_column: str | None) -> list[str]:
    """Those of the header, or else of the widest first row."""
    with open_grids(source) as grids:
        shown = [grid for grid in grids if not grid.is_hidden]
        if not text_column and _bare_notes(grids):
            return []
        header = _best_header(shown, text_column)
        rows = [header.grid.top[header.position]] if header else [g.top[0] for g in shown if g.top]
        cells = max((row.cells for row in rows), key=len, default=[])
        return list(dict.fromkeys(filter(None, map(str.strip, cells))))


def cut(
    source: Source, options: ReadOptions, summary: Summary, size: int
) -> Iterator[Piece] | None:
    if is_workbook(source) or not can_be_cut(source):
        return None
    with open_grids(source) as grids:
        if not options.text_column and _bare_notes(grids):
            return None
        return _pieces(
            source, _main_header(source, grids, options.text_column), options, summary, size
        )


def _pieces(
    source: Source, header: _Header, options: ReadOptions, summary: Summary, size: int
) -> Iterator[Piece]:
    table, dialect = _table(header, options, summary), header.grid.dialect()
    cutter = LineCutter(source)
    for number, row in enumerate(csv_rows(source, cutter.lines(), dialect, Summary())):
        if number == header.position:
            cutter.cut()
        elif number > header.position and cutter.size >= size and len(row.cells) >= table.width:
            yield partial(_read_piece, cutter.cut(), table, dialect)
    yield partial(_read_piece, cutter.cut(), table, dialect)


def _read_piece(
    piece: Source, table: _Table, dialect: Dialect, summary: Summary
) -> Iterator[Fields]:
    return _fields(table, csv_rows(piece, piece.lines(lenient=True), dialect, summary), {}, summary)


def _bare_notes(grids: Sequence[Grid]) -> Grid | None:
    """The only column of a table, if its first cell is a note already and no heading."""
    filled = [grid for grid in grids if grid.top and not grid.is_hidden]
    if not filled or _best_header(filled, None):
        return None
    # A text file's last reading is cut at its commas, which in a note must stand in quotes.
    grid = filled[-1]
    is_one_column = all(not any(row.cells[1:]) for each in filled for row in each.top)
    first = grid.top[0].cells[0].strip()
    is_prose = words_in(first) > _LONGEST_HEADING or bool(_SENTENCE_END.search(first))
    is_alone = len(filled) == 1 or not grid.is_sheet
    return grid if is_one_column and is_prose and is_alone else None


def _main_header(source: Source, grids: Sequence[Grid], text_column: str | None) -> _Header:
    best = _best_header([grid for grid in grids if not grid.is_hidden], text_column)
    if best is None:
        tops = (grid.top[0].cells for grid in grids if grid.top)
        raise _no_column(source.name, text_column or "text", max(tops, key=len, default=[]))
    return best


def _best_header(grids: Sequence[Grid], text_column: str | None) -> _Header | None:
    """The row that names the most columns we know. Titles above it name fewer."""
    headers = [
        _Header(grid, position, [_column_name(cell) for cell in row.cells])
        for grid in grids
        for position, row in enumerate(grid.top)
    ]

    def evidence(header: _Header) -> tuple[bool, int, int, bool]:
        names = set(header.names) - {""}
        is_named = _column_name(text_column or "") in names
        known = sum(map(_is_known, names))
        return is_named, known, len(names) * (is_named or known > 0), names == {"text"}

    likely = (header for header in headers if any(evidence(header)))
    named = _column_name(text_column) if text_column else None
    return max(
        (h for h in likely if named in h.names or not _is_data(h)), key=evidence, default=None
    )


def _is_known(name: str) -> bool:
    return names_text(name) or column_role(name) is not None


def _is_data(header: _Header) -> bool:
    """Whether a row only happens to hold a word such as "Report", under headings of its own."""
    top, position = header.grid.top, header.position
    known = [column for column, name in enumerate(header.names) if _is_known(name)]
    width = sum(map(bool, header.names))
    is_under_header = width > 1 and any(
        sum(bool(cell.strip()) for cell in row.cells) >= width for row in top[:position]
    )
    if is_under_header and any(map(_NUMBER_OR_DATE.fullmatch, header.names)):
        return True
    if len(known) != 1 or (header.names[known[0]] == "text" and not is_under_header):
        return False
    own, cell = top[position].cells, slice(known[0], known[0] + 1)
    recurs = any(row.cells != own and row.cells[cell] == own[cell] for row in top)
    return recurs or (is_under_header and header.names[known[0]] != "text")


def _is_alike(header: _Header, best: _Header, text_column: str | None) -> bool:
    """Whether a sheet continues the best one, as when there is a sheet for each month."""
    has_same_columns = set(header.names) - {""} == set(best.names) - {""}
    return has_same_columns or _column_name(text_column or "text") in header.names


def _column_name(cell: str) -> str:
    return fold(cell).rstrip(":*").replace("-", " ").strip()


def _keys(header: _Header, options: ReadOptions) -> list[str]:
    """A distinct key for each column."""
    roles, keys, taken = _roles(header, options), list[str](), {"text", "id", "group"}
    for index, cell in enumerate(header.grid.top[header.position].cells):
        key = cell.strip()
        if not key or fold(key) in taken:
            key = f"{key or 'column'} {index + 1}"
        taken.add(fold(key))
        keys.append(roles.get(index, key))
    return keys


def _roles(header: _Header, options: ReadOptions) -> dict[int, str]:
    """The columns of the text, the id and the patient."""
    row, text_column = header.grid.top[header.position], options.text_column
    wanted = _column_name(text_column or "text")
    texts = [i for i, name in enumerate(header.names) if name == wanted]
    if not (texts or text_column):
        texts = [i for i, name in enumerate(header.names) if names_text(name)]
        if len(texts) == 1:
            texts += _wordier_columns(header, texts[0])
    if not texts:
        raise _no_column(row.place, text_column or "text", row.cells)
    if len(texts) > 1:
        found = ", ".join(repr(row.cells[index].strip()) for index in texts)
        raise InputError(f"{row.place}: {found} could each hold the notes; use --text-column")
    roles = {texts[0]: "text"}
    for role, column in options.named_columns.items():
        if column and _column_name(column) not in header.names:
            raise InputError(f"{row.place}: no column is headed {column!r}{_listed(row.cells)}")
        if column and roles.setdefault(header.names.index(_column_name(column)), role) != role:
            raise InputError(f"{row.place}: the column {column!r} cannot serve two purposes")
    for role in options.named_columns:
        free = [name for index, name in enumerate(header.names) if index not in roles]
        if role not in roles.values() and (name := best_heading(free, role)):
            roles[header.names.index(name)] = role
    return roles


def _wordier_columns(header: _Header, column: int) -> list[int]:
    """The column of prose that has more words than this one, whose "notes" may be only remarks."""
    rows = header.grid.top[header.position + 1 :]
    words = Counter[int]()
    for row in rows:
        for index, cell in enumerate(row.cells[: len(header.names)]):
            words[index] += 0 if cell.startswith(("[", "{")) else words_in(cell)
    least = max(words[column], _FEWEST_WORDS * len(rows) - 1)
    return [index for index, count in words.most_common(1) if count > least]


def _table(header: _Header, options: ReadOptions, summary: Summary) -> _Table:
    grid = header.grid
    summary.add(Rule.OTHER_ROWS, grid.top[0].place, count=header.position)
    width = max(index for index, name in enumerate(header.names, 1) if name)
    return _Table(grid.top[header.position].cells, _keys(header, options), width, grid.is_sheet)


def _fields(
    table: _Table, rows: Iterable[Row], merged: Mapping[str, Mapping[int, str]], summary: Summary
) -> Iterator[Fields]:
    """A note that should have been quoted spills into other cells or rows."""
    keys, text_index = table.keys, table.keys.index("text")
    stubs: list[str] = []  # at the very end, these are a footer
    for row in rows:
        if row.cells == table.heading:
            continue  # exports joined end to end repeat their header
        if not table.is_sheet and len(row.cells) <= text_index:
            stubs.append(row.place)
            continue
        for place in stubs:
            summary.reject(
                InputError(
                    f"{place}: the row has too few cells; is a line break in a note not in quotes?"
                )
            )
        stubs.clear()
        with summary.one_record():
            if text := _text(table, row, text_index, summary):
                values = dict(_values(keys, row))
                for column, cell in merged.get(row.place, {}).items():
                    if keys[column : column + 1] == ["group"]:
                        values["group"] = cell.strip()
                yield Fields(values | {"text": text}, row.place)
    if stubs:
        summary.add(Rule.OTHER_ROWS, stubs[0], count=len(stubs))


def _text(table: _Table, row: Row, column: int, summary: Summary) -> str | None:
    if not table.is_sheet:
        if any(map(str.strip, row.cells[table.width :])):
            raise InputError(
                f"{row.place}: the row has more cells than the header; "
                "is a separator in a note not in quotes?"
            )
        summary.add(Rule.SHORT_ROW, row.place, count=int(len(row.cells) < table.width))
    text = "".join(row.cells[column : column + 1])
    if not text.strip() or _EXCEL_ERROR.fullmatch(text):
        summary.add(Rule.NO_TEXT, row.place)
        return None
    summary.add(Rule.FULL_CELL, row.place, count=int(len(text) == _EXCEL_CELL_CHARACTERS))
    summary.add(Rule.HIDDEN_ROWS, row.place, count=int(row.is_hidden))
    return text


def _values(keys: Sequence[str], row: Row) -> Iterator[tuple[str, Any]]:
    """The other cells that hold something. Spans may be there as JSON."""
    for key, cell in zip(keys, map(str.strip, row.cells), strict=False):
        if key == "text" or not (cell or key in FLAT_ROW_KEYS):
            continue
        is_ours = fold(key) in _STRUCTURED
        if (is_ours and cell.startswith(("[", "{"))) or _holds_marks(key, cell):
            yield key, json_values.load(cell, phrase(f"{row.place}, column {key!r}"))
        else:
            yield f"original {key}" if is_ours else key, cell


def _holds_marks(key: str, cell: str) -> bool:
    is_detail = fold(key) in ("relations", "findings by") and _DETAILS.match(cell)
    return bool(is_detail or _SPANS_OF_OTHER_TOOLS.match(cell))


def _no_column(place: str, wanted: str, cells: Sequence[str]) -> InputError:
    return InputError(
        f"{place}: no column is headed {wanted!r}; "
        f"name the one that holds the notes with --text-column{_listed(cells)}, "
        "or if there is no header and each line is a note, use --format lines"
    )


def _listed(cells: Sequence[str]) -> str:
    """The headings, unless they may be a row of notes, which no message may show."""
    are_names = len(cells) > 1 and all(_HEADING.fullmatch(cell.strip()) for cell in cells)
    return f" ({', '.join(map(str.strip, cells[:20]))})" if are_names else ""
