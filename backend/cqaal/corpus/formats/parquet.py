"""Parquet: a row a note, with the keys of our JSON Lines or any warehouse's columns."""

import json
import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from cqaal import extras
from cqaal.corpus.documents import Document
from cqaal.corpus.formats import json_values, jsonl
from cqaal.corpus.formats.headings import names_text
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.pieces import Piece
from cqaal.corpus.formats.records import Fields, fold
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_ROWS_AT_ONCE = 256
_ROWS_IN_A_GROUP = 2000
_MOST_PIECES = 64  # of one row group, since each piece has to decode the rows before it
_JSON_COLUMNS = b"cqaal.json_columns"  # in the metadata: those whose values are not of one type
_SPAN = ("start", "end", "label")


def matches(source: Source, options: ReadOptions) -> bool:
    return source.signature.startswith(b"PAR1")


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Fields]:
    with _opened(source) as file:
        sizes = [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]
    for group, size in enumerate(sizes):
        yield from _read_rows(source, options, group, range(size), sum(sizes[:group]), summary)


def cut(
    source: Source, options: ReadOptions, summary: Summary, size: int
) -> Iterator[Piece] | None:
    pieces, before = list[Piece](), 0
    with _opened(source) as file:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            step = size * group.num_rows // max(group.total_byte_size, 1)
            starts = range(0, group.num_rows, min(max(step, 1), _ROWS_IN_A_GROUP))
            if len(starts) > _MOST_PIECES:
                return None
            ranges = (range(start, min(start + starts.step, starts.stop)) for start in starts)
            pieces += (
                partial(_read_rows, source, options, number, rows, before) for rows in ranges
            )
            before += group.num_rows
    return iter(pieces)


def write(notes: Iterable[Document], summary: Summary) -> Iterator[bytes]:
    return write_objects(map(jsonl.as_object, notes))


def write_objects(objects: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """The columns are known only after the last object, so all wait in a temporary file."""
    extras.require("parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds: dict[str, set[type]] = {"id": {str}, "text": {str}}
    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as written:
        for each in objects:
            waiting.write(dump(each).encode() + b"\n")
            for key, value in each.items():
                kinds.setdefault(key, set()).update(_kind(value))
        types = {key: _column_type(key, own) for key, own in kinds.items()}
        as_json = [key for key, kind in types.items() if kind is None]
        schema = pa.schema(
            {k: kind or pa.string() for k, kind in types.items()}, {_JSON_COLUMNS: dump(as_json)}
        )
        waiting.seek(0)
        with pq.ParquetWriter(written, schema) as writer:
            while rows := [_as_row(line, as_json) for line in islice(waiting, _ROWS_IN_A_GROUP)]:
                writer.write_table(pa.Table.from_pylist(rows, schema))
        written.seek(0)
        yield from iter(partial(written.read, 1 << 20), b"")


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    extras.require("parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    with source.binary() as stream:
        try:
            yield pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeError, OverflowError):
            raise InputError(f"{source.name}: damaged, or not a Parquet file") from None


def _read_rows(
    source: Source, options: ReadOptions, group: int, rows: range, before: int, summary: Summary
) -> Iterator[Fields]:
    with _opened(source) as file:
        metadata, first = file.schema_arrow.metadata or {}, 0
        as_json, tag_names = _described(metadata, source.name)
        for batch in file.iter_batches(_ROWS_AT_ONCE, [group], use_threads=False):
            wanted = range(max(first, rows.start), min(first + len(batch), rows.stop))
            values = batch.slice(wanted.start - first, len(wanted)).to_pylist() if wanted else []
            for number, row in zip(wanted, values, strict=True):
                place = f"{source.name}, row {before + number + 1}"
                with summary.one_record():
                    fields = Fields(_as_object(row, as_json, tag_names, place), place)
                    if fields.key(key := options.text_column or "text") or not _is_blank(row, key):
                        yield fields.under_our_names(options)
                    else:
                        summary.add(Rule.NO_TEXT, place)
            if (first := first + len(batch)) >= rows.stop:
                return


def _is_blank(row: Mapping[str, Any], column: str) -> bool:
    texts = [value for key, value in row.items() if fold(key) == fold(column) or names_text(key)]
    return bool(texts) and not any(texts)


def _described(
    metadata: Mapping[bytes, bytes], place: str
) -> tuple[list[str], dict[str, list[str]]]:
    """The columns that we wrote as JSON, and the names of a Hugging Face data set's tags."""
    ours, theirs = (
        json_values.load(metadata.get(key, b"null").decode(errors="replace"), place)
        for key in (_JSON_COLUMNS, b"huggingface")
    )
    names = {}
    match theirs:
        case {"info": {"features": dict(features)}}:
            for column, feature in features.items():
                match feature:
                    case {"feature": {"names": list(own)}} | [{"names": list(own)}]:
                        names[column] = own
    return ours if isinstance(ours, list) else [], names


def _as_object(
    row: Mapping[str, Any], as_json: Sequence[str], tag_names: Mapping[str, list[str]], place: str
) -> dict[str, Any]:
    found = {key: _plain(value, place) for key, value in row.items()}
    for key, value in found.items():
        if key in as_json and isinstance(value, str):
            found[key] = json_values.load(value, place)
        elif (names := tag_names.get(key)) and isinstance(value, list):
            found[key] = [names[tag] if tag in range(len(names)) else tag for tag in value]
    return {key: value for key, value in found.items() if value is not None}


def _plain(value: Any, place: str) -> Any:
    """As JSON would hold it."""
    match value:
        case str() | int() | None:
            return value
        case float():
            return value if math.isfinite(value) else None
        case list() | tuple():
            return [_plain(each, place) for each in value]
        case dict():
            return {
                str(key): _plain(each, place) for key, each in value.items() if each is not None
            }
        case bytes():
            try:
                return value.decode()
            except UnicodeError:
                raise InputError(f"{place}: a binary column is not valid UTF-8") from None
    return str(value)


def _kind(value: Any) -> list[type]:
    is_huge = type(value) is int and abs(value) >= 2**63
    return [] if value is None else [object if is_huge else type(value)]


def _column_type(key: str, kinds: set[type]) -> Any:
    import pyarrow as pa

    if key == "spans":
        return pa.list_(pa.struct(zip(_SPAN, (pa.int32(), pa.int32(), pa.string()), strict=True)))
    plain = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    return plain.get(next(iter(kinds), str)) if len(kinds) < 2 else None


def _as_row(line: bytes, as_json: Sequence[str]) -> dict[str, Any]:
    row: dict[str, Any] = json.loads(line)
    spans = (
        {"spans": [dict(zip(_SPAN, span, strict=True)) for span in row["spans"]]}
        if "spans" in row
        else {}
    )
    return row | spans | {key: dump(row[key]) for key in as_json if key in row}
