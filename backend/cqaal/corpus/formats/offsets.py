"""Checking spans against their note, and undoing other tools' ways of counting.

A repair is made only when the span's stored text proves it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from cqaal.corpus.entities import Pieces
from cqaal.corpus.formats.records import Mark
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError
from cqaal.messages import phrase

Counting = Callable[[Pieces], Pieces]

# Label Studio stores each CR or LF as a backslash and an n.
_SPACING = re.compile(r"\s|\\[nr]")


def is_in_place(mark: Mark, text: str) -> bool:
    """Whether the span lies in the note, on its stored text, white space aside."""
    if not _is_inside(mark.pieces, text):
        return False
    if mark.mention is None:
        return True
    found = " ".join(text[start:end] for start, end in mark.pieces)
    return found == mark.mention or _bare(found) == _bare(mark.mention)


def located(marks: Sequence[Mark], text: str, summary: Summary) -> Sequence[Mark]:
    """The marks at offsets that count code points, or an error for one that fits nowhere."""
    if all(is_in_place(mark, text) for mark in marks):
        return marks
    countings = list(_countings(text)) if any(mark.mention for mark in marks) else []
    for rule, counting in countings:
        moved = [mark._replace(pieces=counting(mark.pieces)) for mark in marks]
        if all(_is_proven(mark, text) for mark in moved):
            for before, after in zip(marks, moved, strict=True):
                summary.add(rule, before.place, count=int(before != after))
            return moved
    # An old export mixes a model's offsets with the browser's.
    return [_located_alone(mark, text, countings, summary) for mark in marks]


def _located_alone(
    mark: Mark, text: str, countings: Sequence[tuple[Rule, Counting]], summary: Summary
) -> Mark:
    if is_in_place(mark, text):
        return mark
    for rule, counting in countings if mark.mention else ():
        if _is_proven(moved := mark._replace(pieces=counting(mark.pieces)), text):
            summary.add(rule, mark.place)
            return moved
    start, end = mark.pieces[0][0], mark.pieces[-1][1]
    span = phrase(f"{mark.place}: the span {start}-{end}")
    if any(start >= end for start, end in mark.pieces):
        raise InputError(f"{span} does not end after its start")
    if not _is_inside(mark.pieces, text):
        raise InputError(f"{span} is outside its note of {len(text)} characters")
    if not mark.drawn:
        raise InputError(f"{span} does not cover the text stored with it; was the note edited?")
    summary.add(Rule.STORED_TEXT, mark.place)
    return mark


def _is_proven(moved: Mark, text: str) -> bool:
    """Ignoring white space must not let a move take in a space that the stored text lacks."""
    if not is_in_place(moved, text):
        return False
    edges = text[moved.pieces[0][0]] + text[moved.pieces[-1][1] - 1]
    return (
        not moved.mention
        or not re.search(r"\s", edges)
        or _SPACING.search(moved.mention) is not None
    )


def browser_countings(text: str) -> Iterator[tuple[Rule, Counting]]:
    """Those that differ from ours on this text, the likeliest first."""
    has_wide, has_crlf = max(text, default="") > "\uffff", "\r\n" in text
    if has_wide or has_crlf:
        units = [1 + (character > "\uffff") for character in text]
        if has_crlf:
            shown = [width * (text[i : i + 2] != "\r\n") for i, width in enumerate(units)]
            yield Rule.LINE_END_OFFSETS, _by_widths(shown)
        if has_wide:
            yield Rule.UTF16_OFFSETS, _by_widths(units)


def _countings(text: str) -> Iterator[tuple[Rule, Counting]]:
    yield Rule.UTF16_OFFSETS, _by_widths([1 + (character > "\uffff") for character in text])
    if "\r\n" in text:
        widths = [int(text[i : i + 2] != "\r\n") for i in range(len(text))]
    else:
        widths = [1 + (character in "\r\n") for character in text]
    yield Rule.LINE_END_OFFSETS, _by_widths(widths)
    yield Rule.BYTE_OFFSETS, _by_widths([len(character.encode()) for character in text])
    yield Rule.END_OFFSETS, lambda pieces: tuple((start, end + 1) for start, end in pieces)
    yield Rule.END_OFFSETS, lambda pieces: tuple((start, end - 1) for start, end in pieces)


def _by_widths(widths: Sequence[int]) -> Counting:
    """The counting of a tool to which each character was this many units wide."""
    positions: dict[int, int] = {}
    for position, units in enumerate(accumulate(widths, initial=0)):
        positions.setdefault(units, position)
    return lambda pieces: tuple((positions.get(a, -1), positions.get(b, -1)) for a, b in pieces)


def _is_inside(pieces: Pieces, text: str) -> bool:
    return all(0 <= start < end <= len(text) for start, end in pieces)


def _bare(mention: str) -> str:
    return unicodedata.normalize("NFC", _SPACING.sub("", mention))
