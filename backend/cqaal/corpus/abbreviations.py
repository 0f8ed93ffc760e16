"""Abbreviations that a note defines, as in "atrial fibrillation (AF)".

The algorithm is that of Schwartz and Hearst, 2003.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BRACKETED = re.compile(r"[(（]\s*([^\W_][\w./ -]{0,9}?[^\W_])\s*[)）;,，]")
_SPACED_WORD = re.compile(r"[^\s(（]+")
_LONGEST = 150  # characters


class Definition(NamedTuple):
    short: tuple[int, int]
    long: tuple[int, int]


def definitions(text: str) -> Iterator[Definition]:
    for found in _BRACKETED.finditer(text):
        short = found[1]
        if not any(map(str.isupper, short)):
            continue
        window = max(found.start() - _LONGEST, 0)
        before = text[window : found.start()].rstrip()
        if (start := _long_form(short, before)) is not None:
            yield Definition(found.span(1), (window + start, window + len(before)))


def _long_form(short: str, before: str) -> int | None:
    """Where it starts: at the nearest word from which the letters of `short` follow in order."""
    letters = [letter for letter in short.lower() if letter.isalnum()]
    words = [word.start() for word in _SPACED_WORD.finditer(before)]
    first = words[-min(len(letters) + 5, 2 * len(letters), len(words))] if words else 0
    place = len(before)
    for index, letter in reversed([*enumerate(letters)]):
        place -= 1
        while place >= first and not (
            before[place].lower() == letter and (index or not before[place - 1 : place].isalnum())
        ):
            place -= 1
        if place < first:
            return None
    return place if len(before) - place > len(short) else None
