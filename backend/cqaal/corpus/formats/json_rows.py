"""A file of JSON objects, whichever tool wrote them."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from cqaal.corpus.formats.json_values import read_values
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.pieces import LineCutter, Piece, can_be_cut
from cqaal.corpus.formats.records import Fields
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Summary

_START = re.compile(
    r"""[\s\ufeff]*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"([^"\\]++|\\.)*+"\s*,\s*\{)|\s*\[\s*\]\s*\Z"""
)


def matches(source: Source, options: ReadOptions) -> bool:
    return _START.match(source.head) is not None


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Fields]:
    for place, value in read_values(source, summary):
        for own_place, each in _unwrapped(place, value):
            with summary.one_record():
                yield Fields(_as_object(each), own_place).under_our_names(options)


def cut(
    source: Source, options: ReadOptions, summary: Summary, size: int
) -> Iterator[Piece] | None:
    """Only JSON Lines can be cut."""
    is_lines = can_be_cut(source) and _is_one_object(next(source.lines(lenient=True), ""))
    return _pieces(LineCutter(source), options, size) if is_lines else None


def _pieces(cutter: LineCutter, options: ReadOptions, size: int) -> Iterator[Piece]:
    for line in cutter.lines():
        if cutter.size >= size and _is_one_object(line):
            yield partial(read, cutter.cut(), options)
    yield partial(read, cutter.cut(), options)


def _is_one_object(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}")


def _unwrapped(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The records in a page from Label Studio's API, a FHIR bundle or a BioC collection."""
    match value:
        case {"text": str()}:
            yield place, value
        case (
            {"tasks": list(items)}
            | {"documents": list(items)}
            | {"classes": list(), "annotations": list(items)}
            | {"resourceType": "Bundle", "entry": list(items)}
        ):
            for number, item in enumerate(items, 1):
                inner = item.get("resource", item) if isinstance(item, dict) else item
                yield f"{place}, item {number}", inner
        case _:
            yield place, value


def _as_object(value: Any) -> Any:
    """spaCy's training pairs are the one kind of record that is no object."""
    match value:
        case [str(text), {"entities": entities, **others}]:
            return others | {"text": text, "ents": entities}
    return value
