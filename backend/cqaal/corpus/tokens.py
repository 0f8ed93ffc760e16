"""Tokens that suit the script: a character in Chinese, a word in Spanish or English."""

import numpy as np
import regex
from numpy.typing import NDArray

Offsets = NDArray[np.int32]
"""(tokens, 2): each token's start and end in its text."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|\d+|[\r\n]+|\S")


def tokenize(text: str) -> Offsets:
    """Runs of letters, of digits and of line ends, and every other visible character alone."""
    spans = [match.span() for match in _TOKEN.finditer(text)]
    return np.array(spans, dtype=np.int32).reshape(-1, 2)
