"""Reading a file of token, part-of-speech and class columns."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cqaal.console import warn
from cqaal.corpus.formats import read_text
from cqaal.errors import InputError
from simulators.deid.tokens import NO_CLASS, Token

LAYOUT = (
    "expected one token a line as three tab-separated columns (token, part of speech, and class "
    "or O), with a line '# id = NAME' before each document"
)

_DOCUMENT_START = re.compile(r'"?(#\s*(newdoc\b|id\s*=)|-DOCSTART-)', re.IGNORECASE)
_COLUMN_NAMES = (
    {"token", "word", "form", "text"},
    {"pos", "upos", "postag", "partofspeech"},
    {"class", "label", "tag", "ner", "entity"},
)
_NO_CLASS_SPELLINGS = {"o", "none", "0", "_"}
_LINES_TO_JUDGE_BY = 200

Splitter = Callable[[str], list[str]]


class _Columns(NamedTuple):
    """Where the three columns are, how many a row may have, and the header's line, if any."""

    places: Sequence[int] = (0, 1, 2)
    width: int = 3
    header_line: int = 0


def read_columns(path: Path, encoding: str | None = None) -> list[list[Token]]:
    """The documents of a file, or of a folder's tokens.tsv.

    Commas, semicolons or spaces may part the columns, a header may name them in any order and
    among others, and classes may be BIO tags.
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
    if not any(token.label == NO_CLASS for document in documents for token in document):
        raise InputError(f"{path}: no token has the class O; {LAYOUT}")
    if not any(map(_DOCUMENT_START.match, lines)):
        warn(f"{path}: no '# id = NAME' lines, so each block between empty lines is a document")
    return _with_one_spelling(documents)


def _documents(lines: Sequence[str], path: Path) -> Iterator[list[Token]]:
    split = _splitter(lines[:_LINES_TO_JUDGE_BY])
    places, width, header_line = _columns(map(split, lines[:_LINES_TO_JUDGE_BY]))
    marked = any(map(_DOCUMENT_START.match, lines))
    document: list[Token] = []
    for number, line in enumerate(lines[header_line:], header_line + 1):
        row = split(line)
        cells = [row[place] for place in places if place < len(row) and row[place]]
        if _DOCUMENT_START.match(line) or not (row or marked):
            yield document
            document = []
        elif len(cells) == len(places) and len(row) <= width:
            document.append(Token(cells[0], cells[1], _class_of(cells[2])))
        elif row and not _is_comment(row, split):
            found = sum(map(bool, row))
            raise InputError(f"{path}, line {number}: {found} of {width} columns filled; {LAYOUT}")
    yield document


def _splitter(lines: Sequence[str]) -> Splitter:
    rows = [line.strip(" \t") for line in lines if not line.startswith(("#", '"#'))]
    # Quotation marks are tokens here, and would mislead the library.
    sample = re.sub(r'"[^"\n]*"|["\']', "x", re.sub(" +", " ", "\n".join(filter(None, rows))))
    try:
        separator = csv.Sniffer().sniff(sample, "\t,; ").delimiter
    except csv.Error:
        separator = "\t"
    splitters: dict[str, Splitter] = {"\t": _at_tabs, " ": str.split}
    return splitters.get(separator) or partial(_at, separator)


def _at_tabs(line: str) -> list[str]:
    # A quotation mark is a token like any other, so a cell is unquoted only if quoted all round.
    return _tidy(
        cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
        for cell in map(str.strip, line.split("\t"))
    )


def _at(separator: str, line: str) -> list[str]:
    try:
        return _tidy(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return [line]


def _tidy(cells: Iterable[str]) -> list[str]:
    """Without the padding, and the empty cells at its end, that a spreadsheet gives a row."""
    row = [cell.strip().strip("\0") for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _columns(rows: Iterable[Sequence[str]]) -> _Columns:
    for number, row in enumerate(rows, 1):
        names = [re.sub(r"[\W_]", "", cell).casefold() for cell in row]
        found = [[at for at, name in enumerate(names) if name in known] for known in _COLUMN_NAMES]
        if all(found):
            return _Columns([places[0] for places in found], len(row), number)
    return _Columns()


def _is_comment(row: Sequence[str], split: Splitter) -> bool:
    return row[0].startswith("#") and (len(row) == 1 or split is str.split)


def _class_of(cell: str) -> str:
    return NO_CLASS if cell.casefold() in _NO_CLASS_SPELLINGS else re.sub("^[BIES]-", "", cell)


def _with_one_spelling(documents: Sequence[Sequence[Token]]) -> list[list[Token]]:
    tokens = [token for document in documents for token in document]
    parts = _usual_spellings(token.part_of_speech for token in tokens)
    labels = _usual_spellings(token.label for token in tokens)
    return [
        [Token(text, parts[part], labels[label]) for text, part, label in document]
        for document in documents
    ]


def _usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """`Age`, `age` and `ａｇｅ` are one name, spelt as it most often is."""
    usual: dict[str, str] = {}
    return {
        name: usual.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        for name, _ in Counter(names).most_common()
    }
