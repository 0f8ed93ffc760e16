"""Cutting long notes into passages that can be labelled by themselves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from cqaal.corpus.documents import Document
from cqaal.corpus.passages import Range, gaps, parts_of, passage_of, range_of
from cqaal.corpus.sentences import Sentence, sentences
from cqaal.corpus.tokens import count_tokens, tokenize

SHORTEST_CUT = 600  # characters
_FEWEST_PASSAGES = 3
_WORDS = 30  # take as long to read as a task takes to open; in Chinese a word is two tokens
_DENSE = 0.1  # entities for each token
_MEASURED = 200  # notes


class _Piece(NamedTuple):
    start: int
    end: int
    opens_section: bool
    tokens: int
    is_repeated: bool


@dataclass(frozen=True, slots=True)
class Cutter:
    size: int | None  # a passage's fewest tokens; `None` leaves every note whole
    repeated: frozenset[str] = frozenset()  # the sentences that several notes hold

    @classmethod
    def for_notes(cls, notes: Sequence[Document], size: int | None = None) -> Self:
        texts = {note.text for note in notes}
        counts = Counter(s for text in texts for s in {text[a:b] for a, b, _ in sentences(text)})
        repeated = frozenset(sentence for sentence, count in counts.items() if count > 1)
        return cls(size or passage_size(notes), repeated)

    def cut(self, note: Document) -> list[Document]:
        """Its passages, or the note itself if it stays whole, as a held-out one does."""
        if note.passages and not note.is_labelled:
            rest = gaps(note.text, map(range_of, note.passages))
            ranges = [each for gap in rest for each in self._ranges(note, *gap)]
            passages = [*parts_of(note), *(passage_of(note, *each) for each in ranges)]
            return sorted(passages, key=range_of)
        if self.size is None or note.role or note.parent or len(note.text) < SHORTEST_CUT:
            return [note]
        ranges = self._ranges(note, 0, len(note.text))
        is_long = len(ranges) >= _FEWEST_PASSAGES
        return [passage_of(note, *each) for each in ranges] if is_long else [note]

    def cut_all(self, notes: Iterable[Document]) -> list[Document]:
        return [passage for note in notes for passage in self.cut(note)]

    def _ranges(self, note: Document, start: int, end: int) -> list[Range]:
        text, size = note.text[start:end], self.size or end
        token_starts = tokenize(text)[:, 0]
        pieces = [
            _Piece(
                *each,
                int(np.diff(token_starts.searchsorted(each[:2]))[0]),
                text[each.start : each.end] in self.repeated,
            )
            for each in _keeping_whole(sentences(text), _known_ranges(note))
        ]
        passages = (each for block in _blocks(pieces, size) for each in _passages(block, size))
        return [(start + first, start + last) for first, last in passages]


def passage_size(notes: Sequence[Document]) -> int | None:
    """`None` where entities are so dense that every part of a note is worth its price."""
    answered = [(note.text, note.marked) for note in notes if note.marked]
    entities = sum(len(findings.entities) for _, findings in answered)
    if entities > _DENSE * sum(count_tokens(text) for text, _ in answered):
        return None
    sample = [note.text for note in notes[:: len(notes) // _MEASURED + 1]]
    in_characters = sum(map(len, sample)) < 2 * sum(map(count_tokens, sample))
    return 2 * _WORDS if in_characters else _WORDS


def _known_ranges(note: Document) -> list[Range]:
    """Of every entity and relation that anybody has marked."""
    ranges: list[Range] = []
    for findings in filter(None, (note.marked, *note.opinions.values())):
        ranges += ((each.start, each.end) for each in findings.entities)
        ranges += ((min(a.start, b.start), max(a.end, b.end)) for a, b, _ in findings.relations)
    return ranges


def _keeping_whole(found: Iterable[Sentence], ranges: Sequence[Range]) -> list[Sentence]:
    kept: list[Sentence] = []
    for each in found:
        if kept and any(start < each.start and kept[-1].end < end for start, end in ranges):
            kept[-1] = kept[-1]._replace(end=each.end)
        else:
            kept.append(each)
    return kept


def _blocks(pieces: Sequence[_Piece], size: int) -> Iterator[list[_Piece]]:
    """Pasted text stands apart, so that it is cut the same way in every note."""
    runs = [list(run) for _, run in groupby(pieces, lambda piece: piece.is_repeated)]

    def is_pasted(run: Sequence[_Piece]) -> bool:
        return run[0].is_repeated and sum(piece.tokens for piece in run) >= size

    return ([piece for run in block for piece in run] for _, block in groupby(runs, is_pasted))


def _passages(block: Sequence[_Piece], size: int) -> list[Range]:
    """A section's end will do for a passage of half the size. Less than that joins the last."""
    ranges: list[Range] = []
    tokens = size
    for piece in block:
        if tokens >= (size / 2 if piece.opens_section else size):
            ranges.append((piece.start, piece.end))
            tokens = 0
        ranges[-1] = ranges[-1][0], piece.end
        tokens += piece.tokens
    if len(ranges) > 1 and tokens < size / 2:
        ranges[-2:] = [(ranges[-2][0], ranges[-1][1])]
    return ranges
