"""Combining several people's spans by their skill."""

import numpy as np

from cqaal.quality.arrays import Flags, Floats, Integers

# Two at an F1 of 0.8 outvote one at 0.9, and one at 0.9 outvotes three at 0.6.
_SHARPNESS = 1.5


def vote_of(skill: Floats) -> Floats:
    return np.asarray((-np.log1p(-skill.clip(0.01, 0.98))) ** _SHARPNESS)


def combine(bounds: Integers, marked: Flags, skill: Floats) -> list[int]:
    """Which spans to keep.

    `bounds` is (spans, 2), each distinct span once. `marked` and `skill` are (spans, people): who
    marked it, and how good each is at its label. People who differ over an entity's edges or type
    still agree that it is there, so it stays if half of the vote marked anything over it, in the
    form with the most support.
    """
    vote = vote_of(skill)
    vote /= vote.sum(axis=1, keepdims=True)
    starts, ends = bounds.T
    support = (vote * marked).sum(axis=1)
    kept: list[int] = []
    blocked = np.zeros(len(bounds), dtype=bool)
    for span in np.argsort(-support, kind="stable").tolist():
        if blocked[span]:
            continue
        overlapping = (starts < ends[span]) & (ends > starts[span]) & ~blocked
        present = vote[span] @ marked[overlapping].any(axis=0)
        if present >= 0.5 - 1e-9:
            kept.append(span)
            blocked |= overlapping
    return sorted(kept)
