"""Notes in a table: finding its header, and turning each row into named fields."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from cqaal.corpus.formats import json_values
from cqaal.corpus.formats.grids import Grid, Row, open_grids
from cqaal.corpus.formats.headings import best_heading, column_role, fold, names_text
from cqaal.corpus.formats.label_studio import FLAT_ROW_KEYS
from cqaal.corpus.formats.records import Fields, words_in
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_ERROR = re.compile(r"#(N/A|NAME\?|(VALUE|REF|NUM|NULL|DIV/0|SPILL)!)")
_NUMBER_OR_DATE = re.compile(r"\d[\d.,:/ ]*")
_FEWEST_WORDS = 2  # that a column must average to be taken for prose
_STRUCTURED = ("spans", "annotations", "seconds", "eligible")
_DETAILS = re.compile(r'\[\s*\{.*"from"|\{\s*".*"entities"', re.DOTALL)  # relations, findings_by
_SPANS_OF_OTHER_TOOLS = re.compile(r'\[\s*(\[\s*\d+\s*,\s*\d+\s*,\s*"|\{.*"start)', re.DOTALL)


class _Header(NamedTuple):
    grid: Grid
    position: int  # among the grid's rows
    names: list[str]  # folded


def matches(source: Source, text_column: str | None) -> bool:
    """Whether a file of no telling extension is a table, and not prose with a word like "note"."""
    with open_grids(source) as grids:
        header = _best_header(grids, text_column)
    if header is None:
        return False
    if len(header.names) == 1:
        return header.position == 0 and header.names[0] == fold(text_column or "text")
    below = header.grid.top[header.position + 1 : header.position + 3]
    is_regular = bool(below) and all(len(row.cells) == len(header.names) for row in below)
    return is_regular or fold(text_column or "text") in header.names


def read(source: Source, text_column: str | None, summary: Summary) -> Iterator[Fields]:
    """Each row under our own names for its text, id and group."""
    with open_grids(source) as grids:
        best = _best_header([grid for grid in grids if not grid.is_hidden], text_column)
        if best is None:
            raise _no_text_column(source.name, text_column)
        for grid in grids if best.grid.is_sheet else [best.grid]:
            header = None if grid.is_hidden else _best_header([grid], text_column)
            if header and _is_alike(header, best, text_column):
                yield from _rows(header, text_column, summary)
            elif grid.top:
                summary.add(Rule.OTHER_SHEETS, grid.name)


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


def _keys(header: _Header, text_column: str | None) -> list[str]:
    """A distinct key for each column."""
    row = header.grid.top[header.position]
    wanted = _column_name(text_column or "text")
    texts = [i for i, name in enumerate(header.names) if name == wanted]
    if not (texts or text_column):
        texts = [i for i, name in enumerate(header.names) if names_text(name)]
        if len(texts) == 1:
            texts += _wordier_columns(header, texts[0])
    if not texts:
        raise _no_text_column(row.place, text_column)
    if len(texts) > 1:
        found = " and ".join(repr(row.cells[index].strip()) for index in texts)
        raise InputError(f"{row.place}: {found} could each hold the notes; use --text-column")
    roles = {texts[0]: "text"}
    for role in ("id", "group"):
        free = [name for index, name in enumerate(header.names) if index not in roles]
        if name := best_heading(free, role):
            roles[header.names.index(name)] = role
    keys: list[str] = []
    taken = {"text", "id", "group"}
    for index, cell in enumerate(row.cells):
        key = cell.strip()
        if not key or fold(key) in taken:
            key = f"{key or 'column'} {index + 1}"
        taken.add(fold(key))
        keys.append(roles.get(index, key))
    return keys


def _wordier_columns(header: _Header, column: int) -> list[int]:
    """The column of prose that has more words than this one, whose "notes" may be only remarks."""
    rows = header.grid.top[header.position + 1 :]
    words = Counter[int]()
    for row in rows:
        for index, cell in enumerate(row.cells[: len(header.names)]):
            words[index] += 0 if cell.startswith(("[", "{")) else words_in(cell)
    least = max(words[column], _FEWEST_WORDS * len(rows) - 1)
    return [index for index, count in words.most_common(1) if count > least]


def _rows(header: _Header, text_column: str | None, summary: Summary) -> Iterator[Fields]:
    grid, keys = header.grid, _keys(header, text_column)
    text_index = keys.index("text")
    width = max(index for index, name in enumerate(header.names, 1) if name)
    summary.add(Rule.OTHER_ROWS, grid.top[0].place, count=header.position)
    footer: list[Row] = []
    for row in islice(grid.rows(), header.position + 1, None):
        if row.cells == grid.top[header.position].cells:
            continue  # exports joined end to end repeat their header
        if not grid.is_sheet:
            if len(row.cells) <= text_index:
                footer.append(row)
                continue
            _check_shape(row, footer, width, summary)
        text = "".join(row.cells[text_index : text_index + 1])
        if not text.strip() or _EXCEL_ERROR.fullmatch(text):
            summary.add(Rule.NO_TEXT, row.place)
            continue
        summary.add(Rule.FULL_CELL, row.place, count=int(len(text) == _EXCEL_CELL_CHARACTERS))
        values = dict(_values(keys, row))
        for column, cell in grid.merged.get(row.place, {}).items():
            if keys[column : column + 1] == ["group"]:
                values["group"] = cell.strip()
        yield Fields(values | {"text": text}, row.place)
    if footer:
        summary.add(Rule.OTHER_ROWS, footer[0].place, count=len(footer))


def _check_shape(row: Row, stubs: Sequence[Row], width: int, summary: Summary) -> None:
    """A note that should have been quoted spills into other cells or rows."""
    if stubs:
        raise InputError(
            f"{stubs[0].place}: the row has too few cells; is a line break in a note not in quotes?"
        )
    if any(map(str.strip, row.cells[width:])):
        raise InputError(
            f"{row.place}: the row has more cells than the header; "
            "is a separator in a note not in quotes?"
        )
    summary.add(Rule.SHORT_ROW, row.place, count=int(len(row.cells) < width))


def _values(keys: Sequence[str], row: Row) -> Iterator[tuple[str, Any]]:
    """The other cells that hold something. Spans may be there as JSON."""
    for key, cell in zip(keys, map(str.strip, row.cells), strict=False):
        if key == "text" or not (cell or key in FLAT_ROW_KEYS):
            continue
        is_ours = fold(key) in _STRUCTURED
        if (is_ours and cell.startswith(("[", "{"))) or _holds_marks(key, cell):
            yield key, json_values.load(cell, f"{row.place}, column {key!r}")
        else:
            yield f"original {key}" if is_ours else key, cell


def _holds_marks(key: str, cell: str) -> bool:
    is_detail = fold(key) in ("relations", "findings by") and _DETAILS.match(cell)
    return bool(is_detail or _SPANS_OF_OTHER_TOOLS.match(cell))


def _no_text_column(place: str, text_column: str | None) -> InputError:
    return InputError(
        f"{place}: no column is headed {text_column or 'text'!r}; "
        "name the one that holds the notes with --text-column"
    )
