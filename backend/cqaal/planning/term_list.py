"""A manager's table of terms, with their labels or codes."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cqaal.corpus.formats.checks import Spellings
from cqaal.corpus.formats.grids import Grid, open_grids
from cqaal.corpus.formats.records import as_name, fold
from cqaal.corpus.formats.sources import open_file
from cqaal.corpus.schema import names_a_code
from cqaal.corpus.terms import Term
from cqaal.errors import InputError
from cqaal.messages import phrase

MOST_TERMS = 1_000_000

_TERM_HEADINGS = (
    "term",
    "terms",
    "mention",
    "word",
    "text",
    "entity",
    "término",
    "术语",
    "術語",
    "实体",
    "词语",
)
_TITLE_HEADINGS = ("name", "display", "description", "title", "descripción", "名称", "名稱")
_LABEL_HEADINGS = (
    *("label", "labels", "type", "tag", "category", "class", "etiqueta", "tipo"),
    *("entity type", "entity label", "entity class", "semantic type", "实体类型", "实体类别"),
    *("标签", "標籤", "类型", "類型", "类别", "類別"),
)


class TermList(NamedTuple):
    labels: dict[str, str]  # of the terms that have no code
    coded: list[Term]


class _Header(NamedTuple):
    rows: int
    term: int
    label: int | None
    code: int | None = None


def read_terms(path: Path, name: str | None = None) -> TermList:
    """From a table of terms and labels, with or without a header, or one with a `code` column."""
    terms = TermList({}, [])
    labels = Spellings()
    with open_file(path, name) as source, open_grids(source) as grids:
        rows = _term_rows([grid for grid in grids if not grid.is_hidden])
        for count, (place, (text, label, code)) in enumerate(rows, 1):
            if count > MOST_TERMS:
                raise InputError(f"{source.name}: holds more than {MOST_TERMS:,} terms")
            if not (text and (label or code)):
                raise InputError(
                    f"{place}: expected a term, then a tab, comma or semicolon, then its label"
                    " or code"
                )
            term = Term(
                as_name(text, place, "the term"),
                label and labels[as_name(label, place, "the label")],
                code and as_name(code, place, "the code"),
            )
            if code:
                terms.coded.append(term)
            elif (known := terms.labels.setdefault(term.text, term.label)) != term.label:
                raise InputError(f"{place}: the term is both {known!r} and {term.label!r}")
    if not any(terms):
        raise InputError(f"{source.name}: holds no terms")
    return terms


def _term_rows(grids: Sequence[Grid]) -> Iterator[tuple[str, Term]]:
    """The place and cells of each row, from every sheet with a header if any has one."""
    headed = [(grid, found) for grid in grids if (found := _term_header(grid))]
    if grids and not headed:
        headed = [(max(grids, key=_rows_of_two), _Header(0, 0, 1))]
    for grid, (first, *columns) in headed:
        width = len(grid.top[first - 1].cells) if first else 2
        header = (
            phrase("the header")
            if first
            else phrase("a term and its label, and there is no header")
        )
        for place, cells, _ in islice(grid.rows(), first, None):
            cells = [cell.replace("\0", "").strip() for cell in cells]  # fixed-width exports
            if cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:])):
                continue
            if any(cells[width:]):
                raise InputError(f"{place}: has more cells than {header}")
            padded = cells + [""] * width
            yield place, Term(*("" if column is None else padded[column] for column in columns))
        if not grid.is_sheet:
            return


def _term_header(grid: Grid) -> _Header | None:
    for below, row in enumerate(grid.top, 1):
        names = [fold(cell) for cell in row.cells]
        term, label = _column(names, _TERM_HEADINGS), _column(names, _LABEL_HEADINGS)
        code = _column(names, ["code", *(fold(cell) for cell in row.cells if names_a_code(cell))])
        if term is None:
            term = _column(names, _TITLE_HEADINGS)
        if term is not None and (label, code) != (None, None):
            return _Header(below, term, label, code)
    return None


def _column(names: Sequence[str], headings: Sequence[str]) -> int | None:
    return next((names.index(heading) for heading in headings if heading in names), None)


def _rows_of_two(grid: Grid) -> tuple[int, int]:
    """How many of the first rows have two cells, and how many have more."""
    widths = [sum(bool(cell.strip()) for cell in row.cells) for row in grid.top]
    return widths.count(2), sum(width > 2 for width in widths)
