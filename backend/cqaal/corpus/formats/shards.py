"""A corpus as shards, which workers read for themselves wherever the format lets them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.checks import checked
from cqaal.corpus.formats.ids import Identity
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.pieces import Piece
from cqaal.corpus.formats.reading import check_options, iter_corpus, open_corpus, read_rows
from cqaal.corpus.formats.recognition import SUFFIXES, format_of_file, format_of_folder, shape_of
from cqaal.corpus.formats.registry import FORMATS
from cqaal.corpus.formats.sources import ZIP_SIGNATURES, Source, open_file, printable
from cqaal.corpus.formats.summary import Summary

Shard = Callable[[Summary], list[tuple[Identity, Document]]]
"""Reads some notes, in any process. Only `UniqueIds` can make their ids differ from the others'."""

_LEAST_NOTE = 200  # what a note counts for at least, so that a shard of tiny ones stays small


def shards_of(path: Path, options: ReadOptions, summary: Summary, size: int) -> Iterator[Shard]:
    """Of about `size` bytes each. The same corpus always gives the same shards."""
    check_options(options)
    if _is_on_disk(path):
        with open_corpus(path, printable(options.name or str(path)), options) as (files, is_folder):
            if cuts := _cut(files, is_folder, options, summary, size):
                yield from chain.from_iterable(cuts)
                return
    yield from in_shards(iter_corpus(path, replace(options, skip_bad_records=True), summary), size)


def in_shards(given: Iterable[Document], size: int) -> Iterator[Shard]:
    """For notes that this process has to read, and send to the workers."""
    notes, total = list[Document](), 0
    for note in given:
        notes.append(note)
        if (total := total + max(len(note.text), _LEAST_NOTE)) >= size:
            yield partial(_read_already, notes)
            notes, total = [], 0
    if notes:
        yield partial(_read_already, notes)


def _is_on_disk(path: Path) -> bool:
    if not path.is_file() or path.parts[:2] == ("/", "dev"):  # another process has other streams
        return path.is_dir()
    with open_file(path) as source:
        return not source.signature.startswith(ZIP_SIGNATURES)


def _cut(
    files: Sequence[Source], is_folder: bool, options: ReadOptions, summary: Summary, size: int
) -> list[Iterator[Shard]]:
    """Nothing, unless every file can be cut."""
    are_notes = all(file.suffix in SUFFIXES - {".txt", ".xml"} for file in files)
    if is_folder and (not are_notes or format_of_folder(files, options)):
        return []
    cuts: list[Iterator[Shard]] = []
    for file in files:
        format = format_of_file(file, options)
        if not (format.rows and format.cut):
            return []
        first = next(format.rows.read(file, options, Summary()), None)
        stands_alone = first is not None and not shape_of(first, options).joins_rows
        if not stands_alone or (pieces := format.cut(file, options, summary, size)) is None:
            return []
        cuts.append(map(partial(partial, _read_piece, format.name, options), pieces))
    return cuts


def _read_piece(
    format: str, options: ReadOptions, piece: Piece, summary: Summary
) -> list[tuple[Identity, Document]]:
    identities: list[Identity] = []

    def as_wanted(identity: Identity) -> str:
        identities.append(identity)
        return identity.wanted

    records = read_rows(piece(summary), FORMATS[format], options, summary)
    return [(identities[-1], note) for note in checked(records, options, summary, as_wanted)]


def _read_already(notes: list[Document], summary: Summary) -> list[tuple[Identity, Document]]:
    return [(Identity(f"note {note.id!r}", note.id, None), note) for note in notes]
