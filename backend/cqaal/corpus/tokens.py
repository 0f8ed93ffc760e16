"""Tokens that suit the script: a character in Chinese, a word in Spanish or English."""

import sys
from collections.abc import Callable
from enum import IntEnum

import numpy as np
import regex
from numpy.typing import NDArray

Offsets = NDArray[np.int32]
"""(tokens, 2): each token's start and end in its text."""

APOSTROPHES = str.maketrans("‘’", "''")


class CharacterMap:
    """A rule from a character to a number, asked once for each character ever seen."""

    def __init__(self, rule: Callable[[str], int]) -> None:
        self._rule = rule
        # One more than the answer, so that 0 means "not asked" and unused pages cost no memory.
        self._answers = np.zeros(sys.maxunicode + 1, dtype=np.uint32)

    def apply(self, text: str) -> NDArray[np.uint32]:
        """The number of each code point of the text."""
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        answers = self._answers.take(codes)
        if not answers.all():
            for code in set(codes[answers == 0].tolist()):
                self._answers[code] = self._rule(chr(code)) + 1
            answers = self._answers.take(codes)
        return answers - np.uint32(1)


class _Kind(IntEnum):
    SPACE = 0
    MARK = 1
    ALONE = 2
    LETTER = 3
    DIGIT = 4
    LINE_END = 5


_PATTERNS = {
    _Kind.LINE_END: r"[\r\n]",
    _Kind.SPACE: r"[\s\x1c-\x1f\u200b\ufeff]",
    _Kind.MARK: r"\p{M}",
    _Kind.DIGIT: r"\d",
    # These scripts put no spaces between words.
    _Kind.ALONE: r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]|\P{L}",
    _Kind.LETTER: r"\p{L}",
}
_KIND = regex.compile("|".join(f"(?P<{kind.name}>{rule})" for kind, rule in _PATTERNS.items()))
_KINDS = CharacterMap(lambda character: _Kind[_KIND.match(character).lastgroup])


def tokenize(text: str) -> Offsets:
    """Runs of letters, of digits and of line ends, and every other visible character alone.

    A combining mark stays with the character before it.
    """
    kinds = _KINDS.apply(f" {text} ")
    marks = kinds == _Kind.MARK.value
    if marks.any():
        kinds = kinds[np.maximum.accumulate(np.where(marks, 0, np.arange(len(kinds))))]
    # edges[i]: a token may end or start between text[i - 1] and text[i].
    edges = ((kinds[1:] != kinds[:-1]) | (kinds[1:] == _Kind.ALONE.value)) & ~marks[1:]
    visible = kinds != _Kind.SPACE.value
    starts, ends = np.flatnonzero(edges & visible[1:]), np.flatnonzero(edges & visible[:-1])
    return np.stack([starts, ends], axis=1).astype(np.int32)


def count_tokens(text: str) -> int:
    return len(tokenize(text))
