"""Cutting a note of any length into windows, at its natural pauses."""

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.tokens import CharacterMap, Offsets

_PAUSES = CharacterMap(
    lambda character: next(
        (
            rank
            for rank, marks in enumerate((",，、", ".!?;；", "。！？", "\r\n"), 1)
            if character in marks
        ),
        0,
    )
)


def cut_windows(text: str, offsets: Offsets, size: int) -> NDArray[np.int64]:
    """(windows, 2): ranges of at most `size` tokens that together hold each token once.

    A window ends at the strongest pause in its last two thirds: a line end, then a full stop,
    then a comma. With no pause there, it is full.
    """
    count = len(offsets)
    cuts = [0]
    if count > size:
        pauses = _pause_after_each(text, offsets)
        while count - cuts[-1] > size:
            full = cuts[-1] + size
            cuts.append(full - int(pauses[cuts[-1] + size // 3 : full][::-1].argmax()))
    if count:
        cuts.append(count)
    return np.array([cuts[:-1], cuts[1:]], dtype=np.int64).T


def _pause_after_each(text: str, offsets: Offsets) -> NDArray[np.uint32]:
    pauses = _PAUSES.apply(text)[offsets[:, 0]]
    # The point in 36.5 or example.org is no pause.
    ends = offsets[:-1, 1]
    for token in np.flatnonzero((pauses[:-1] > 0) & (ends == offsets[1:, 0])).tolist():
        end = ends[token]
        if text[end - 1] in ".," and text[end].isascii() and text[end].isalnum():
            pauses[token] = 0
    return pauses
