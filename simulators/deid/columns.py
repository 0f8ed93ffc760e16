"""Reading a file of token, part-of-speech and class columns."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from cqaal.corpus.formats import read_text
from cqaal.errors import InputError
from simulators.deid.tokens import NO_CLASS, Token

LAYOUT = (
    "expected one token a line as three tab-separated columns (token, part of speech, class), "
    "with a line '# id = NAME' before each document"
)

_DOCUMENT_START = re.compile(r'"?(#\s*(newdoc\b|id\s*=)|-DOCSTART-)', re.IGNORECASE)
_HEADER_WORDS = {"token", "word", "form", "text"}, {"class", "label", "tag", "ner", "entity"}
_NO_CLASS_SPELLINGS = {"o", "none", "0", "_"}
_LINES_TO_JUDGE_BY = 200

Splitter = Callable[[str], list[str]]


def read_columns(path: Path, encoding: str | None = None) -> list[list[Token]]:
    """The documents of a file, or of a folder's tokens.tsv.

    Columns may also be parted by commas, semicolons or spaces, and classes may be BIO tags.
    Where no line starts a document, each block between empty lines is one.
    """
    if path.is_dir():
        path = path / "tokens.tsv"
    if not path.exists():
        raise InputError(f"{path}: no such file; {LAYOUT}")
    text = unicodedata.normalize("NFC", read_text(path, encoding))
    lines = [line.strip("\ufeff\x1a") for line in re.split(r"\r*\n|\r", text)]
    documents = [document for document in _documents(lines, path) if document]
    if not documents:
        raise InputError(f"{path}: holds no tokens; {LAYOUT}")
    return _with_one_spelling(documents)


def _documents(lines: Sequence[str], path: Path) -> Iterator[list[Token]]:
    split = _splitter(lines)
    marked = any(map(_DOCUMENT_START.match, lines))
    rows = [split(line) for line in lines]
    first = next((number for number, row in enumerate(rows, 1) if _is_header(row)), 0)
    if any(len(row) == 3 for row in rows[: max(first - 1, 0)]):
        first = 0  # tokens came before it, so it is a token too
    document: list[Token] = []
    for number, (line, row) in enumerate(zip(lines[first:], rows[first:], strict=True), first + 1):
        if _DOCUMENT_START.match(line) or not (row or marked):
            yield document
            document = []
        elif len(row) == 3 and all(row):
            document.append(Token(row[0], row[1], _class_of(row[2])))
        elif row and not (row[0].startswith("#") and _is_comment(row)):
            found = sum(map(bool, row))
            raise InputError(f"{path}, line {number}: {found} filled columns; {LAYOUT}")
    yield document


def _splitter(lines: Sequence[str]) -> Splitter:
    """The way of splitting that gives most of the first lines three columns."""
    splitters = [_split_at("\t"), _split_quoted(","), _split_quoted(";"), str.split]
    sample = lines[:_LINES_TO_JUDGE_BY]
    return max(splitters, key=lambda split: sum(len(split(line)) == 3 for line in sample))


def _split_at(separator: str) -> Splitter:
    # A quotation mark is a token like any other, so a cell is unquoted only if quoted all round.
    return lambda line: _tidy([_unquoted(cell.strip()) for cell in line.split(separator)])


def _split_quoted(separator: str) -> Splitter:
    return lambda line: _tidy(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _tidy(cells: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet leaves at the end of a row."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_header(row: Sequence[str]) -> bool:
    first, last = _HEADER_WORDS
    return len(row) == 3 and row[0].casefold() in first and row[2].casefold() in last


def _is_comment(row: Sequence[str]) -> bool:
    """A comment is one cell, or more than three words where spaces part the columns."""
    return len(row) == 1 or len(row) > 3


def _class_of(cell: str) -> str:
    return NO_CLASS if cell.casefold() in _NO_CLASS_SPELLINGS else re.sub("^[BIES]-", "", cell)


def _with_one_spelling(documents: list[list[Token]]) -> list[list[Token]]:
    """`Age` and `age` are one class, spelt as the file most often spells it."""
    counts = Counter(token.label for document in documents for token in document)
    usual = {label.casefold(): label for label, _ in reversed(counts.most_common())}
    return [
        [token._replace(label=usual[token.label.casefold()]) for token in document]
        for document in documents
    ]
