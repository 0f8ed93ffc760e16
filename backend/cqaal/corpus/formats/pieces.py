"""Cutting a large file between its lines, so that several processes can each read a piece."""

import codecs
import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from cqaal.corpus.formats.records import Fields
from cqaal.corpus.formats.sources import Opener, Source
from cqaal.corpus.formats.summary import Summary

Piece = Callable[[Summary], Iterator[Fields]]
"""Reads some of a file's rows. It can be sent to any process that sees the file."""


def can_be_cut(source: Source) -> bool:
    return not source.is_packed and codecs.lookup(source.encoding).name.startswith("utf-8")


class LineCutter:
    """Hands out a file's lines, and knows the bytes that they came from."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._start, self._first_line = len(codecs.BOM_UTF8) * source.has_bom, 0
        self.size = self._count = 0  # bytes and lines since the last cut

    def lines(self) -> Iterator[str]:
        for line in self._source.lines(lenient=True):
            self.size += len(line.encode("utf-8", "surrogateescape"))
            self._count += 1
            yield line

    def cut(self) -> Source:
        """The lines since the last cut, as a file of their own."""
        opener = partial(_open_range, self._source.opener, self._start, self.size)
        piece = replace(
            self._source, opener=opener, given_encoding="utf-8", lines_before=self._first_line
        )
        self._start, self._first_line = self._start + self.size, self._first_line + self._count
        self.size = self._count = 0
        return piece


def _open_range(opener: Opener, start: int, size: int) -> IO[bytes]:
    with opener() as stream:
        stream.seek(start)
        return io.BytesIO(stream.read(size))
