"""Cutting a note of any length into windows, at its natural pauses."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.tokens import CharacterMap, Offsets
from cqaal.taggers.compiled import compiled

_WEAKEST_FIRST = (",，、", ".!?;；", "。！？", "\r\n")
_POINT, _LATIN = 1, 2


def _strength(character: str) -> int:
    return next((rank for rank, marks in enumerate(_WEAKEST_FIRST, 1) if character in marks), 0)


def _joiner(character: str) -> int:
    return _POINT if character in ".," else _LATIN * (character.isascii() and character.isalnum())


_PAUSES, _JOINERS = CharacterMap(_strength), CharacterMap(_joiner)


def pauses_after(text: str, offsets: Offsets) -> NDArray[np.uint32]:
    """How strong a pause each token makes: a line end most, then a full stop, then a comma."""
    pauses = _PAUSES.apply(text)[offsets[:, 0]]
    # The point in 36.5 or example.org is no pause.
    kinds = _JOINERS.apply(f"{text} ")
    pauses[(kinds[offsets[:, 0]] == _POINT) & (kinds[offsets[:, 1]] == _LATIN)] = 0
    return pauses


def cut_windows(pauses: NDArray[np.uint32], size: int) -> list[tuple[int, int]]:
    """Ranges of at most `size` tokens that together hold each token once.

    A window ends at the strongest pause in its last two thirds. With no pause there, it is full.
    """
    cuts = np.zeros(len(pauses) + 1, dtype=np.int64)
    return list(pairwise(cuts[: _fill_cuts(pauses, size, cuts)].tolist()))


@compiled
def _fill_cuts(pauses: NDArray[np.uint32], size: int, cuts: NDArray[np.int64]) -> int:
    count = 1
    while cuts[count - 1] < len(pauses):
        start, last = cuts[count - 1], len(pauses) - 1
        if len(pauses) - start > size:
            last = start + size // 3
            for token in range(last, start + size):
                last = token if pauses[token] >= pauses[last] else last
        cuts[count] = last + 1
        count += 1
    return count
