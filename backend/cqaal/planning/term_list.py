"""A manager's table of terms and their labels."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cqaal.corpus.formats.checks import Spellings
from cqaal.corpus.formats.grids import Grid, open_grids
from cqaal.corpus.formats.records import as_name, fold
from cqaal.corpus.formats.sources import open_file
from cqaal.errors import InputError

_TERM_HEADINGS = ("term", "terms", "mention", "word", "text", "entity", "término", "术语", "術語")
_LABEL_HEADINGS = (
    *("label", "labels", "type", "tag", "category", "etiqueta", "tipo"),
    *("标签", "標籤", "类型", "類型", "类别", "類別"),
)


def read_terms(path: Path, name: str | None = None) -> dict[str, str]:
    """Each term's label, from a table of those two columns, with or without a header."""
    terms: dict[str, str] = {}
    labels = Spellings()
    with open_file(path, name) as source, open_grids(source) as grids:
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
