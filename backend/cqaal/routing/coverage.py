"""What a note would teach about the pool, given what is labelled or on its way."""

import numpy as np

from cqaal.routing.arrays import Floats, Integers
from cqaal.routing.phrases import Phrases

# A phrase that the batch holds is worth next to nothing, yet enough to order a second pass.
_REPEAT = 1e-3
_OPENING = 50  # the phrases that could be read in the time it takes to open a note


class Coverage:
    """A note's gain is the doubt about its phrases, each weighted by how many notes share it.

    A phrase weighs less for every labelled note that holds it, in proportion to the `trust` in
    that note's labels, and drops out once the batch or a queue holds it.
    """

    def __init__(
        self, phrases: Phrases, labelled: Integers, trust: Floats, queued: Integers
    ) -> None:
        self.phrases = phrases
        weights = phrases.frequency / (1 + phrases.count(labelled, trust))
        repeats = phrases.count(queued, np.ones(len(queued)))
        held = np.flatnonzero(repeats)
        weights[held] *= _REPEAT ** repeats[held]
        self.weights = weights.astype(np.float32)

    def gains(self) -> Floats:
        """(notes,)"""
        return np.asarray(self.phrases.matrix @ self.weights)

    def cover(self, note: int) -> None:
        held = self.phrases.of(note)
        # The floor keeps the arithmetic out of the slow, subnormal range.
        self.weights[held] = np.maximum(self.weights[held] * _REPEAT, 1e-20)

    def varied_order(self, notes: Integers, count: int) -> Integers:
        """The first `count` of these notes, when each adds the most for its length."""
        rows = self.phrases.matrix[notes]
        sizes = np.diff(rows.indptr) + _OPENING
        order: list[int] = []
        for _ in range(min(count, len(notes))):
            gains = rows @ self.weights / sizes
            gains[order] = -1
            order.append(int(gains.argmax()))
            self.cover(int(notes[order[-1]]))
        return notes[order]
