"""A corpus that is read to its end and checked before any of it is stored."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

from cqaal.corpus import Document
from cqaal.corpus.formats import ReadOptions, Summary, iter_corpus
from cqaal.domain.text import is_storable
from cqaal.errors import BadRecordsError, InputError

NOTES_AT_ONCE = 2000
_TOLERATED = 0.01  # more bad records than this share suggest that the rest are misread too


class StagedNotes:
    """They wait in a nameless file, which only this process can have written."""

    def __init__(self, file: IO[bytes], notes: Iterable[Document]) -> None:
        self._file, self.count, self._has_roles = file, 0, False
        for batch in _in_batches(notes):
            pickle.dump(batch, file)
            self.count += len(batch)
            self._has_roles |= any(note.role for note in batch)
        self._end = file.tell()

    def __iter__(self) -> Iterator[Document]:
        position = 0
        while position < self._end:
            self._file.seek(position)
            batch, position = pickle.load(self._file), self._file.tell()
            yield from batch

    def batches(self) -> Iterator[list[Document]]:
        """Held-out notes come first, so that their relatives are never in the pool meanwhile."""
        if self.count <= NOTES_AT_ONCE or not self._has_roles:
            return _in_batches(self)
        return _in_batches(n for first in (True, False) for n in self if bool(n.role) is first)


@contextmanager
def staged(notes: Iterable[Document]) -> Iterator[StagedNotes]:
    with tempfile.TemporaryFile() as file:
        yield StagedNotes(file, notes)


def read_for_import(path: Path, options: ReadOptions, summary: Summary) -> Iterator[Document]:
    """A few bad records are set aside. More refuse the file, unless the user said to go on."""
    good = 0
    for note in iter_corpus(path, replace(options, skip_bad_records=True), summary):
        with summary.one_record():
            check_storable(note)
            good += 1
            yield note
    is_tolerated = options.skip_bad_records or summary.bad_count <= _TOLERATED * good
    if summary.bad_count and not (good and is_tolerated):
        raise BadRecordsError(summary.bad_records, summary.bad_count, bool(good))


def check_storable(document: Document) -> None:
    if not document.text.strip():
        raise InputError(f"note {document.id!r} has no text to label")
    if not all(map(is_storable, (document.text, document.id, document.group or ""))):
        raise InputError(f"note {document.id!r} holds a NUL or half of a surrogate pair")


def _in_batches(notes: Iterable[Document]) -> Iterator[list[Document]]:
    notes = iter(notes)
    return iter(lambda: list(islice(notes, NOTES_AT_ONCE)), [])
